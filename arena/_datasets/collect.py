"""`collect`: playing bots against each other to make a dataset for imitation learning or offline RL.

The games are first played as in a match, keeping only one byte for each move. Compiled code then replays them and
writes each observation straight into the final arrays. That way the dataset's size is known before it is allocated, no
row is copied, and Ray's workers send back very little.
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
from ludogym.envs.errors import LudogymError, check_function, one_of, whole_number
from ludogym.policies._provenance import provenance
from ludogym.policies._text.cost import announce_calls

_GAMES_A_THREAD = 64
_SMALL_COLUMNS = 8 + 8 + 8 + 4 + 1  # The bytes of a row's action, seat, game and return, and of its stored move.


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
    default = "games" if games is DEFAULT_GAMES else None
    bots = check_bots(bots)
    games = whole_number("games", games, 1, MAX_GAMES)
    seed = pick_seed(seed)
    check_function("progress", progress)
    paired = one_of("paired", paired, (True, False))
    setup = setup_for_seats(game, len(bots), {**options, **(game_options or {})})
    policies, names = load_bots(bots, setup)
    announce_calls(policies, setup, games, default=default)
    lineups = [Lineup(tuple(range(len(bots))))]
    date = None if record is None else today()
    plan = Plan(setup, policies, names, lineups, games, seed, date, paired, keep_moves=True)
    collector = _Collector(plan, provenance(setup, seed, bots, names))
    try:
        collector.require_room(decisions=games)
        return run(plan, collector.dataset, record, progress, ray, workers, enough=collector.keep)
    except TooLargeError as error:
        raise LudogymError(
            f"{games_in_words(games)} do not fit in memory: they take {error}. Collect fewer at a time, "
            "each part with a seed of its own",
            subject="games",
        ) from None


class _Collector:
    """Keeps the moves of the games as they finish, and replays them into a `Dataset` at the end."""

    def __init__(self, plan: Plan, provenance: dict[str, Any]) -> None:
        self.plan = plan
        self._provenance = provenance
        self._free = free_memory()
        self._moves: list[Moves] = []
        self._decisions = 0

    def keep(self, played: Played, tally: Tally) -> bool:
        """Keep one batch's moves, and check that the whole dataset is likely to fit. It never ends the run."""
        if played.moves and played.tally.games:
            self._moves.append(played.moves)
            self._decisions += len(played.moves.actions)
            # The remaining games may be shorter than the few so far, so the forecast is lowered by a margin.
            margin = min(1.5 / tally.games**0.5, 1.0)
            to_come = (self.plan.games - tally.games) * self._decisions / tally.games * (1 - margin)
            self.require_room(self._decisions + to_come)
        return False

    def require_room(self, decisions: float) -> None:
        setup = self.plan.setup
        a_decision = 4 * setup.layout.size + setup.num_actions + _SMALL_COLUMNS
        a_game = setup.num_players * (4 * setup.layout.size + 16) + 24
        require_memory(decisions * a_decision + self.plan.games * a_game, self._free)

    def dataset(self, tallies: Sequence[Tally]) -> Dataset:
        plan = self.plan
        setup = plan.setup
        rows = self._decisions
        games = tallies[0].games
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
            provenance=self._provenance,
        )
        row = game = 0
        for moves in self._moves:
            _fill(data, moves, slice(row, row + len(moves.actions)), slice(game, game + len(moves.seeds)))
            row += len(moves.actions)
            game += len(moves.seeds)
        return data


def _fill(data: Dataset, moves: Moves, rows: slice, games: slice) -> None:
    """Replay one batch of games into its part of the dataset.

    This uses several threads, because the page faults of fresh memory take as long as the replay itself.
    """
    setup = data.setup
    count = len(moves.seeds)
    data.actions[rows] = moves.actions
    data.games[rows] = np.arange(games.start, games.stop).repeat(moves.lengths)
    data.bots[games] = moves.seated
    data.seeds[games] = moves.seeds
    states = setup.record.zeros(count)
    starts = np.append(0, moves.lengths.cumsum())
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
    """The compiled loop: play games `first` to `last` again, and write what their seats saw."""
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
