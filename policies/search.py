"""Information-set Monte Carlo search.

Each simulation deals the hidden cards afresh, tries a move, and lets a guide play on for every seat, from that seat's
own observation. All moves are tried on the same deals, and the worse half is dropped after each stretch of the budget,
or sooner if the tuning lets a clear loser go. The guide's own opinion counts as a fixed number of simulations, so a
small search plays like the guide and a large one outgrows it. `search` is guided by the expert, and `master` by a
network.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ludogym.envs._engine.engine import look, resample, share, step
from ludogym.envs._engine.kernels import Kernels
from ludogym.envs._engine.threads import run_sliced
from ludogym.envs.authoring.compiler import Bindings, rule, stub
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import MAX_ACTIONS, Status, derive, fill
from ludogym.envs.errors import LudogymError
from ludogym.envs.players import Views
from ludogym.envs.setup import Setup
from ludogym.policies.base import BuiltInPolicy, pick_best, pick_by_softmax
from ludogym.policies.layers import MAX_WIDTH
from ludogym.policies.lens import Lens
from ludogym.policies.network import NetworkPolicy, only_action, think, thinking, win_chance
from ludogym.policies.scripted import ScriptedBots, script, scripted_bots
from ludogym.policies.stack import stack_floats, stack_ints

MAX_SIMULATIONS = 1_000_000
SIMULATIONS_A_CALL = 200_000  # Between calls to compiled code, Ctrl-C gets through.
DEALS_A_REVIEW = 8
CAUTION = 16  # Deals. With far fewer, a rare outcome may not have shown yet, so the standard errors count for more.


@stub
def suspect(state: Any, kit: Any) -> None: ...


@stub
def stage(state: Any) -> int: ...  # type: ignore[empty-body]


@stub
def estimate(state: Any, kit: Any, seat: int) -> float: ...  # type: ignore[empty-body]


@stub
def opinion(guide: Any, kit: Any, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    """The guide's score for each action."""


@stub
def play_on(guide: Any, state: Any, kit: Any, seat: int, start: int, seen: Array, mask: Array, depth: int) -> float:  # type: ignore[empty-body]
    """The seat's expected share of the win, once the guide has played on from here."""


@rule
def expert_opinion(guide: Any, kit: Any, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    fill(scores[:MAX_ACTIONS], 0)
    script(kit, seen, mask, seed, scores)


@rule
def expert_plays_on(
    guide: Any, state: Any, kit: Any, seat: int, start: int, seen: Array, mask: Array, depth: int
) -> float:
    """To the end of the game, or of its stage."""
    scores = stack_floats(MAX_ACTIONS)
    while state.status == Status.ASKING:
        if stage(state) != start:
            return estimate(state, kit, seat)
        look(state, kit, state.player + 0, seen, mask)
        action = only_action(mask)
        if action < 0:
            expert_opinion(guide, kit, seen, mask, state.rng, scores)
            action = pick_best(scores, mask, state.rng)
        step(state, kit, action)
    return share(state, state.side[seat])


@rule
def network_opinion(guide: Any, kit: Any, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    think(guide, kit, seen, mask, scores)


@rule
def network_plays_on(
    guide: Any, state: Any, kit: Any, seat: int, start: int, seen: Array, mask: Array, depth: int
) -> float:
    """Until the seat is asked in a later stage, or after at least `depth` decisions. Then the value stands in."""
    out = stack_floats(MAX_WIDTH)
    while state.status == Status.ASKING:
        look(state, kit, state.player + 0, seen, mask)
        if state.player == seat and (depth <= 0 or stage(state) != start):
            think(guide, kit, seen, mask, out)
            return win_chance(out[len(mask)], state.num_sides)
        action = only_action(mask)
        if action < 0:
            think(guide, kit, seen, mask, out)
            action = pick_by_softmax(out, mask, derive(state.seed, depth & 0xFFFF))
        step(state, kit, action)
        depth -= 1
    return share(state, state.side[seat])


@rule
def sort_best_first(moves: Array, scores: Array) -> None:
    for index in range(1, len(moves)):
        while index and scores[moves[index]] > scores[moves[index - 1]]:
            moves[index], moves[index - 1] = moves[index - 1], moves[index]
            index -= 1


@rule
def rank(moves: Array, scores: Array, squares: Array) -> None:
    """`squares` sums each move's squared differences from the first, deal by deal. A new leader swaps with the old."""
    leader = moves[0]
    sort_best_first(moves, scores)
    squares[leader], squares[moves[0]] = squares[moves[0]], 0


@rule
def drop_losers(moves: Array, scores: Array, squares: Array, limit: float) -> int:
    """Put the leader first, then the moves that may yet overtake it, and return how many they are."""
    rank(moves, scores, squares)
    count = 1
    for move in moves[1:]:
        if (scores[moves[0]] - scores[move]) ** 2 < limit * squares[move]:
            moves[count], count = move, count + 1
    return count


def search_rows(
    first: int,
    last: int,
    guide: Any,
    settings: tuple[int, int, float, float, float],
    guesses: Array,
    work: Array,
    kits: Array,
    observations: Array,
    masks: Array,
    seeds: Array,
    actions: Array,
) -> None:
    """The observations and masks are overwritten: they serve as each row's working memory, as does `work`."""
    simulations, depth, trust, margin, doubt = settings
    kit, scores, squares, moves = kits[0], stack_floats(MAX_WIDTH), stack_floats(MAX_ACTIONS), stack_ints(MAX_ACTIONS)
    for row in range(first, last):
        seen, mask, seed, count = observations[row], masks[row], seeds[row], 0
        actions[row] = only_action(mask)
        if actions[row] >= 0:
            continue
        opinion(guide, kit, seen, mask, seed, scores)
        favourite = pick_best(scores, mask, seed)
        floor = scores[favourite] - margin
        for action in range(len(mask)):
            if mask[action] and scores[action] >= floor:
                moves[count], count = action, count + 1
                scores[action], squares[action] = trust * (scores[action] - floor), 0
        sort_best_first(moves[:count], scores)
        seat, start, dealt = guesses[row].player + 0, stage(guesses[row]), 0
        stretches = math.ceil(math.log2(max(count, 2)))
        while count > 1:
            kept, leading = (count + 1) // 2, 0.0
            for _ in range(max(simulations // (stretches * count), 1)):
                dealt += 1
                work[2 * row] = guesses[row]
                resample(work[2 * row], kit, derive(seed, dealt))
                suspect(work[2 * row], kit)
                for move in moves[:count]:
                    work[2 * row + 1] = work[2 * row]
                    step(work[2 * row + 1], kit, move)
                    result = play_on(guide, work[2 * row + 1], kit, seat, start, seen, mask, depth)
                    leading = result if move == moves[0] else leading
                    scores[move] += result
                    squares[move] += (result - leading) ** 2
                if doubt and dealt % DEALS_A_REVIEW == 0:
                    count = drop_losers(moves[:count], scores, squares, doubt**2 * (1 + CAUTION / dealt))
                    if count == 1:
                        break
            rank(moves[:count], scores, squares)
            count = min(count, kept)
        actions[row] = moves[0] if count else favourite


@cache
def _kernel(kernels: Kernels, bots: ScriptedBots, by_network: bool, lens: Lens | None) -> Callable[..., None]:
    bindings: Bindings = {
        script: bots.expert,
        suspect: bots.suspect,
        stage: bots.stage,
        estimate: bots.estimate,
        opinion: network_opinion if by_network else expert_opinion,
        play_on: network_plays_on if by_network else expert_plays_on,
        **thinking(lens),
    }
    return kernels.compile(search_rows, bindings)


class SearchBot(BuiltInPolicy):
    def __init__(self, name: str, setup: Setup, simulations: int | None, guide: NetworkPolicy | None = None) -> None:
        super().__init__(name, setup)
        self.guide = guide
        self.bots = scripted_bots(setup.game) or ScriptedBots()
        tuning = self.bots.master if guide else self.bots.search
        self.tuning = tuning._replace(simulations=simulations or tuning.simulations)

    def check(self, setup: Setup) -> None:
        super().check(setup)
        if self.guide:
            self.guide.check(setup)

    def act(self, observations: Array, masks: Array, seeds: Array) -> Array:
        raise LudogymError(
            f"'{self.name}' searches over resampled games, which an observation alone cannot give: "
            "seat it in an environment or a match, or call ludogym.choose_action(policy, game)"
        )

    def act_on_views(self, views: Views, seeds: Array) -> Array:
        setup = views.setups[0]
        observations, masks, seeds = self.for_table(setup)._checked(
            views.observations.copy(), views.masks.copy(), seeds
        )
        kernel = _kernel(setup.kernels, self.bots, self.guide is not None, self.guide.lens if self.guide else None)
        guide, actions = self.guide.network if self.guide else 0, np.empty(len(views), np.int64)
        rows = max(SIMULATIONS_A_CALL // self.tuning.simulations, 1)
        for start in range(0, len(views), rows):
            part = slice(start, start + rows)
            count = len(actions[part])
            records = (views.guesses[part], setup.record.zeros(2 * count), setup.kit)
            arguments = (*records, observations[part], masks[part], seeds[part], actions[part])
            run_sliced(kernel, count, 1, None, guide, tuple(self.tuning), *arguments)
        return self._answered(actions)
