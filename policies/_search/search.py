"""Search by determinized rollouts with sequential halving.

A determinization is a deal of the hidden cards that fits all that the seat knows. Each simulation draws one, tries a
move, and lets a rollout policy play on for every seat, each from its own observation. No tree is built. All moves are
tried on the same deals, which reduces the variance of their differences.

The budget is spent by sequential halving (Karnin, Koren and Somekh, 2013): it is split into rounds, and the worse half
of the moves is dropped after each. The tuning may also let a clear loser go sooner. The rollout policy's own scores are
a prior, worth a fixed number of simulations, so a small search plays like that policy and a large one outgrows it.

The rollout policy, `guide` in the code, is the expert for `search` and a network for `master`.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ludogym.envs._engine.engine import look, resample, reward, share, step
from ludogym.envs._engine.faults import count_step
from ludogym.envs._engine.kernels import Kernels
from ludogym.envs.authoring.compiler import Bindings, rule, shared_rule, stub
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import MAX_ACTIONS, Status, derive
from ludogym.envs.errors import LudogymError
from ludogym.envs.players import Views
from ludogym.envs.setup import Setup
from ludogym.policies._inference.layers import MAX_WIDTH
from ludogym.policies._inference.network import NetworkPolicy, only_action, think, thinking, win_chance
from ludogym.policies._inference.stack import stack_floats, stack_ints
from ludogym.policies._search.stopping import run_stoppably
from ludogym.policies.base import BuiltInPolicy, check_picked, pick_best, pick_by_softmax
from ludogym.policies.lens import Lens
from ludogym.policies.scripted import ScriptedBots, no_progress, score_by_script, script, scripted_bots

MAX_SIMULATIONS = 1_000_000
DEALS_A_REVIEW = 8  # How often the search looks for clear losers to drop early.
CAUTION = 16  # With far fewer deals than this, a rare outcome may not have shown yet, so standard errors are inflated.
# Once the network's value exceeds SURE, the game is as good as won and many moves are equal. So that the bot does not
# stall, a win then gets a bonus of up to HASTE for the game's progress, and the prior's weight is scaled by SURE_TRUST.
SURE = 0.99
HASTE = 0.1
SURE_TRUST = 0.02


@stub
def suspect(state: Any, kit: Any) -> None:
    """Sample from the belief model. This and the next three stubs stand for fields of `ScriptedBots`."""


@stub
def stage(state: Any) -> int: ...  # type: ignore[empty-body]


@stub
def estimate(state: Any, kit: Any, seat: int) -> float: ...  # type: ignore[empty-body]


@stub
def progress(state: Any) -> float: ...  # type: ignore[empty-body]


@stub
def outcome(state: Any, seat: int) -> float:  # type: ignore[empty-body]
    """What a search judges a finished game by: the seat's share of the win, or the game's own payoff."""


@stub
def expected(value: float, sides: int) -> float:  # type: ignore[empty-body]
    """The outcome that a network's value stands for."""


@stub
def opinion(guide: Any, kit: Any, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    """The prior: write the rollout policy's score for each action."""


@stub
def play_on(guide: Any, state: Any, kit: Any, seat: int, start: int, seen: Array, mask: Array, depth: int) -> float:  # type: ignore[empty-body]
    """A rollout: let the rollout policy play on from here, and return the seat's expected outcome."""


@shared_rule
def determinize(state: Any, kit: Any, seed: int) -> None:
    """Deal the hidden cards afresh, as the game's belief model expects opponents to hold them."""
    resample(state, kit, seed)
    suspect(state, kit)


@rule
def _share_won(state: Any, seat: int) -> float:
    """The seat's share of the win."""
    return share(state, state.side[seat])


@rule
def _as_it_is(value: float, sides: int) -> float:
    return value + 0.0


@rule
def expert_opinion(guide: Any, kit: Any, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    score_by_script(kit, seen, mask, seed, scores)


@shared_rule
def expert_plays_on(
    guide: Any, state: Any, kit: Any, seat: int, start: int, seen: Array, mask: Array, depth: int
) -> float:
    """A rollout by the expert, to the end of the game or of its stage."""
    scores = stack_floats(MAX_ACTIONS)
    steps = 0
    while state.status == Status.ASKING:
        steps = count_step(state, steps)
        if stage(state) != start:
            return estimate(state, kit, seat)
        look(state, kit, state.player + 0, seen, mask)
        action = only_action(mask)
        if action < 0:
            expert_opinion(guide, kit, seen, mask, state.rng, scores)
            action = pick_best(scores, mask, state.rng)
        step(state, kit, action)
    return outcome(state, seat)


@rule
def network_opinion(guide: Any, kit: Any, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    think(guide, kit, seen, mask, scores)


@rule
def network_plays_on(
    guide: Any, state: Any, kit: Any, seat: int, start: int, seen: Array, mask: Array, depth: int
) -> float:
    return _pair_plays_on((guide, guide), state, kit, seat, start, seen, mask, depth)


@rule
def _pair_opinion(guides: Any, kit: Any, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    think(guides[0], kit, seen, mask, scores)


@shared_rule
def _pair_plays_on(
    guides: Any, state: Any, kit: Any, seat: int, start: int, seen: Array, mask: Array, depth: int
) -> float:
    """A rollout with one network for the seat and one for the others.

    It stops when the seat is asked in a later stage, or after at least `depth` decisions. The network's value of that
    position is then the result.
    """
    guide, rival = guides
    out = stack_floats(MAX_WIDTH)
    steps = 0
    while state.status == Status.ASKING:
        steps = count_step(state, steps)
        look(state, kit, state.player + 0, seen, mask)
        if state.player == seat and (depth <= 0 or stage(state) != start):
            think(guide, kit, seen, mask, out)
            return expected(out[len(mask)], state.num_sides)
        action = only_action(mask)
        if action < 0:
            think(guide if state.player == seat else rival, kit, seen, mask, out)
            action = pick_by_softmax(out, mask, derive(state.seed, depth & 0xFFFF))
        step(state, kit, action)
        depth -= 1
    return outcome(state, seat)


@rule
def sort_best_first(moves: Array, scores: Array) -> None:
    """Sort the moves by falling score, with a stable insertion sort."""
    for index in range(1, len(moves)):
        while index and scores[moves[index]] > scores[moves[index - 1]]:
            moves[index], moves[index - 1] = moves[index - 1], moves[index]
            index -= 1


@rule
def rank(moves: Array, scores: Array, squares: Array) -> None:
    """Sort the moves, and keep `squares` relative to the leader.

    `squares` sums each move's squared differences from the leader's result, deal by deal. When the lead changes, the
    old leader takes over the new one's sum.
    """
    leader = moves[0]
    sort_best_first(moves, scores)
    squares[leader] = squares[moves[0]]
    squares[moves[0]] = 0


@rule
def drop_losers(moves: Array, scores: Array, squares: Array, limit: float) -> int:
    """Put the leader first, then the moves that may yet overtake it, and return how many they are."""
    rank(moves, scores, squares)
    count = 1
    for move in moves[1:]:
        if (scores[moves[0]] - scores[move]) ** 2 < limit * squares[move]:
            moves[count] = move
            count = count + 1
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
    stop: Any = (False,),
) -> None:
    """Search each row's position, and write the move that wins the halving.

    The observations and masks are overwritten: they serve as each row's working memory, as does `work`. The kernel
    returns early once another thread sets `stop[0]`.
    """
    simulations, depth, trust, margin, doubt = settings
    kit = kits[0]
    scores = stack_floats(MAX_WIDTH)
    squares = stack_floats(MAX_ACTIONS)
    moves = stack_ints(MAX_ACTIONS)
    for row in range(first, last):
        seen = observations[row]
        mask = masks[row]
        seed = seeds[row]
        count = 0
        actions[row] = only_action(mask)
        if actions[row] >= 0:
            continue
        opinion(guide, kit, seen, mask, seed, scores)
        favourite = pick_best(scores, mask, seed)
        floor = scores[favourite] - margin
        hurry = progress(guesses[row]) >= 0 and scores[len(mask)] > SURE
        weight = trust * SURE_TRUST if hurry else trust
        for action in range(len(mask)):
            if mask[action] and scores[action] >= floor:
                moves[count] = action
                count = count + 1
                scores[action] = weight * (scores[action] - floor)
                squares[action] = 0
        sort_best_first(moves[:count], scores)
        seat = guesses[row].player + 0
        start = stage(guesses[row])
        dealt = 0
        rounds = math.ceil(math.log2(max(count, 2)))
        while count > 1:
            kept = (count + 1) // 2
            leading = 0.0
            for _ in range(max(simulations // (rounds * count), 1)):
                if stop[0]:
                    return
                dealt += 1
                work[2 * row] = guesses[row]
                determinize(work[2 * row], kit, derive(seed, dealt))
                for move in moves[:count]:
                    work[2 * row + 1] = work[2 * row]
                    step(work[2 * row + 1], kit, move)
                    result = play_on(guide, work[2 * row + 1], kit, seat, start, seen, mask, depth)
                    if hurry:
                        result = min(result, 1.0) * (1 + HASTE * progress(work[2 * row + 1]))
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
def _kernel(
    function: Callable[..., None], kernels: Kernels, bots: ScriptedBots, guides: int, lens: Lens | None, payoffs: bool
) -> Callable[..., None]:
    """Bind a kernel to a search's parts. `guides` counts the networks: none, one for all, or one more for rivals."""
    bindings: Bindings = {
        script: bots.expert,
        suspect: bots.suspect,
        stage: bots.stage,
        estimate: bots.estimate,
        # Only a network's chance of winning can say that a win is sure. A payoff has no upper limit to come near.
        progress: bots.progress if guides and not payoffs else no_progress,
        outcome: reward if payoffs else _share_won,
        expected: _as_it_is if payoffs else win_chance,
        opinion: (expert_opinion, network_opinion, _pair_opinion)[guides],
        play_on: (expert_plays_on, network_plays_on, _pair_plays_on)[guides],
        **thinking(lens),
    }
    return kernels.compile(function, bindings)


class SearchBot(BuiltInPolicy):
    """The `search` bot, or with a network as its `guide` the `master` bot.

    `rival` plays the other seats in the rollouts, in place of the guide. It must read the guide's lens.
    """

    def __init__(
        self,
        name: str,
        setup: Setup,
        simulations: int | None,
        guide: NetworkPolicy | None = None,
        *,
        rival: NetworkPolicy | None = None,
    ) -> None:
        super().__init__(name, setup)
        if rival and (not guide or rival.lens != guide.lens):
            raise LudogymError("a search's rival must be a network that reads the same lens as its guide")
        self.guide = guide
        self.rival = rival
        self.bots = scripted_bots(setup.game) or ScriptedBots()
        tuning = self.bots.master if guide else self.bots.search
        self.tuning = tuning._replace(simulations=simulations or tuning.simulations)

    def bound(self, function: Callable[..., None]) -> tuple[Callable[..., None], Any]:
        """A kernel in which the stubs stand for this bot's parts, and the `guide` to pass to them."""
        networks = tuple(each.network for each in (self.guide, self.rival) if each)
        lens = self.guide.lens if self.guide else None
        payoffs = self.setup.spec.payoff is not None
        kernel = _kernel(function, self.setup.kernels, self.bots, len(networks), lens, payoffs)
        return kernel, networks if self.rival else networks[0] if networks else 0

    def check(self, setup: Setup) -> None:
        super().check(setup)
        for network in filter(None, (self.guide, self.rival)):
            network.check(setup)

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
        (kernel, guide) = self.bound(search_rows)
        actions = np.empty(len(views), np.int64)
        states = (views.guesses, setup.record.zeros(2 * len(views)), setup.kit)
        run_stoppably(kernel, len(views), 1, guide, tuple(self.tuning), *states, observations, masks, seeds, actions)
        return check_picked(actions)
