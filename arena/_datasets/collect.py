"""Bots' games as a dataset.

The games are first played as in a match, keeping one byte a move. A compiled replay then writes each observation
straight into its place. So the result's size is known before it is made, no row is copied, and little comes back from
Ray's workers.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from ludogym.arena._contests.keywords import game_options_win
from ludogym.arena._contests.running import (
    DEFAULT_GAMES,
    MAX_GAMES,
    Progress,
    check_bots,
    load_bots,
    pick_seed,
    run,
    setup_for_seats,
)
from ludogym.arena._contests.shards import Lineup, Moves, Plan, Played
from ludogym.arena._datasets.dataset import Dataset
from ludogym.arena._datasets.memory import TooLargeError, free_memory, require_memory
from ludogym.arena._records.records import FilePath, today
from ludogym.arena._stats.tally import Tally
from ludogym.arena._stats.text import games_in_words
from ludogym.envs._engine.engine import deal, look, reward, step
from ludogym.envs._engine.kernels import Kernels
from ludogym.envs._engine.threads import run_sliced
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import Status, is_allowed
from ludogym.envs.errors import LudogymError, one_of, whole_number

_GAMES_A_THREAD = 64
_SMALL_COLUMNS = 8 + 8 + 8 + 4 + 1  # Bytes of a row's action, seat, game and return, and of the move kept till then.


@game_options_win
def collect(
    game: str,
    bots: Sequence[Any] | Mapping[str, Any],
    games: int = DEFAULT_GAMES,
    seed: int | None = 0,
    *,
    paired: bool = False,
    record: FilePath | None = None,
    progress: Progress | None = None,
    ray: str | None = None,
    workers: int | None = None,
    game_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> Dataset:
    """Play a match and keep every decision, for imitation or offline RL.

    It stops as `match` does, and the exception's `result` is then a dataset of the finished games. A request that
    would not fit in memory raises `LudogymError` after its first few games.

    Args:
        game: The game's name.
        bots: One bot a seat, in any form: a list, or a dict by label. They take turns in the seats.
        games: How many games to play.
        seed: As for `match`.
        paired: As for `match`, but off by default: equal bots would play each replayed deal exactly alike.
        record: As for `match`.
        progress: As for `match`.
        ray: As for `match`.
        workers: As for `match`.
        game_options: As for `match`.
        **options: The game's options, such as `deck`.

    Returns:
        Arrays with a row a decision: `observations`, `masks`, `actions`, `seats`, `games` and `returns`.
    """
    bots, games, seed = check_bots(bots), whole_number("games", games, 1, MAX_GAMES), pick_seed(seed)
    paired = one_of("paired", paired, (True, False))
    setup = setup_for_seats(game, len(bots), {**options, **(game_options or {})})
    policies, names = load_bots(bots, setup)
    lineups, date = [Lineup(tuple(range(len(bots))))], None if record is None else today()
    collector = _Collector(Plan(setup, policies, names, lineups, games, seed, date, paired, keep_moves=True))
    try:
        collector.require_room(decisions=games)
        return run(collector.plan, collector.dataset, record, progress, ray, workers, enough=collector.keep)
    except TooLargeError as error:
        raise LudogymError(
            f"{games_in_words(games)} do not fit in memory: they take {error}. Collect fewer at a time, "
            "each part with a seed of its own",
            subject="games",
        ) from None


class _Collector:
    def __init__(self, plan: Plan) -> None:
        self.plan, self._free = plan, free_memory()
        self._moves: list[Moves] = []
        self._decisions = 0

    def keep(self, played: Played, tally: Tally) -> bool:
        if played.moves and played.tally.games:
            self._moves.append(played.moves)
            self._decisions += len(played.moves.actions)
            doubt = min(1.5 / tally.games**0.5, 1.0)  # The games to come may be shorter than the few so far.
            to_come = (self.plan.games - tally.games) * self._decisions / tally.games * (1 - doubt)
            self.require_room(self._decisions + to_come)
        return False

    def require_room(self, decisions: float) -> None:
        setup = self.plan.setup
        a_decision = 4 * setup.layout.size + setup.num_actions + _SMALL_COLUMNS
        a_game = setup.num_players * (4 * setup.layout.size + 16) + 24
        require_memory(decisions * a_decision + self.plan.games * a_game, self._free)

    def dataset(self, tallies: Sequence[Tally]) -> Dataset:
        plan, setup, rows, games = self.plan, self.plan.setup, self._decisions, tallies[0].games
        data = Dataset(
            observations=np.empty((rows, setup.layout.size), np.float32),
            masks=np.empty((rows, setup.num_actions), np.bool_),
            actions=np.empty(rows, np.int64),
            seats=np.empty(rows, np.int64),
            games=np.empty(rows, np.int64),
            returns=np.empty(rows, np.float32),
            bots=np.empty((games, setup.num_players), np.int64),
            seeds=np.empty(games, np.uint64),
            final_observations=np.empty((games, setup.num_players, setup.layout.size), np.float32),
            names=list(plan.names),
            setup=setup,
            seed=plan.seed,
            complete=games == plan.games,
        )
        row = game = 0
        for moves in self._moves:
            _fill(data, moves, slice(row, row + len(moves.actions)), slice(game, game + len(moves.seeds)))
            row, game = row + len(moves.actions), game + len(moves.seeds)
        return data


def _fill(data: Dataset, moves: Moves, rows: slice, games: slice) -> None:
    """On several threads: the system takes as long to hand over fresh memory as the replay takes to fill it."""
    setup, count = data.setup, len(moves.seeds)
    data.actions[rows], data.games[rows] = moves.actions, np.arange(games.start, games.stop).repeat(moves.lengths)
    data.bots[games], data.seeds[games] = moves.seated, moves.seeds
    states, starts = setup.record.zeros(count), np.append(0, moves.lengths.cumsum())
    given = (states, setup.kit, setup.blank, data.seeds[games], starts, data.actions[rows])
    wanted = (data.observations[rows], data.masks[rows].view(np.int8), data.seats[rows], data.returns[rows])
    ends = (data.final_observations[games], np.empty((count, setup.num_actions), np.int8), np.zeros(count, np.bool_))
    run_sliced(_compiled_replay(setup.kernels), count, _GAMES_A_THREAD, None, *given, *wanted, *ends)
    if not ends[-1].all():
        raise LudogymError(f"a game of {setup.game} did not replay: its rules must take all their chance from roll")


@cache
def _compiled_replay(kernels: Kernels) -> Callable[..., None]:
    return kernels.compile(_replay)


def _replay(
    first: int,
    last: int,
    states: Array,
    kits: Array,
    blanks: Array,
    seeds: Array,
    starts: Array,
    actions: Array,
    observations: Array,
    masks: Array,
    seats: Array,
    returns: Array,
    final_observations: Array,
    final_masks: Array,
    replayed: Array,
) -> None:
    """Play each game again, and write what its seats saw."""
    kit = kits[0]
    for game in range(first, last):
        deal(states, kit, blanks, game, seeds[game])
        state = states[game]
        for row in range(starts[game], starts[game + 1]):
            if not is_allowed(state, actions[row]):
                return
            seats[row] = state.player
            look(state, kit, seats[row], observations[row], masks[row])
            step(state, kit, actions[row])
        for row in range(starts[game], starts[game + 1]):
            returns[row] = reward(state, seats[row])
        for seat in range(final_observations.shape[1]):
            look(state, kit, seat, final_observations[game, seat], final_masks[game])
        replayed[game] = state.status == Status.OVER
