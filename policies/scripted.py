"""Scripted bots: a compiled rule scores each legal action from the observation alone, and the best is played."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ludogym.envs._engine.engine import bot_seed, count_legal, look, nth_legal
from ludogym.envs._engine.kernels import Kernels
from ludogym.envs._engine.threads import run_sliced
from ludogym.envs.authoring.compiler import Bindings, rule, shared_rule, stub
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import MAX_ACTIONS, WORD, fill, lowest_bit
from ludogym.envs.authoring.words import listing
from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.registry import find_game, resolve
from ludogym.envs.setup import Setup
from ludogym.policies._inference.stack import stack_floats
from ludogym.policies.base import BuiltInPolicy, check_picked, pick_best, wins_tie
from ludogym.policies.lens import Lens

Script = Callable[[Any, Array, Array, int, Array], None]
ROWS_A_THREAD = 1024


@stub
def script(kit: Any, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    """Score the legal actions of one observation. `scores` holds zeros."""


@shared_rule
def score_by_script(kit: Any, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    """Clear the scores and run the script. The bot, search and analysis all share this one compiled copy of it."""
    fill(scores[:MAX_ACTIONS], 0)
    script(kit, seen, mask, seed, scores)


@rule
def indifferent(kit: Any, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    """Every action ties, so the choice is uniform."""


@rule
def no_suspicion(state: Any, kit: Any) -> None:
    pass


@rule
def single_stage(state: Any) -> int:
    return 0


@rule
def even_chances(state: Any, kit: Any, seat: int) -> float:
    return 1.0 / state.num_sides


@rule
def no_progress(state: Any) -> float:
    return -1.0


class Tuning(NamedTuple):
    """The hyperparameters of a search. Its rollout policy is the expert or a network, whose scores also act as a prior.

    Attributes:
        simulations: Its budget for a move, unless its name gives one.
        depth: The decisions that a network plays before its value stands in, unless the stage ends first.
        trust: The prior's weight: how many simulated wins it takes to outweigh one point of the prior's scores.
        margin: A move that the prior scores this far under its favourite is not tried.
        doubt: A move that trails by so many standard errors is dropped at once. 0 never drops one early.
    """

    simulations: int = 1000
    depth: int = 0
    trust: float = 1.0
    margin: float = 100.0
    doubt: float = 0.0


@dataclass(frozen=True)
class ScriptedBots:
    """A game's own scripts, and its advice to search and to networks. Each is optional; each function is a `rule`.

    Attributes:
        greedy: `(kit, observation, mask, seed, scores)` scores the legal actions, and the best is played.
        expert: The same for `expert`, which is also the rollout policy of `search`.
        suspect: The belief model. `(state, kit)` rearranges a resampled game's hidden cards as sensible opponents
            would hold them.
        stage: `(state)` gives a number, such as the round. A simulation stops once it changes.
        estimate: `(state, kit, seat)` gives the seat's chance of winning there, or its expected payoff.
        search: The tuning of `search`.
        master: The tuning of `master`.
        lenses: Features for networks that score moves. Policy files and training name one by its number, from 1.
        progress: `(state)` says how near the end is, from 0 to 1, so that `master` does not put off a sure win.
            A negative number turns that off.
        random_deck: Plain Python, `(generator)`: a deck that a real box might hold, for training on varied decks.
    """

    greedy: Script = indifferent
    expert: Script = indifferent
    suspect: Callable[[Any, Any], None] = no_suspicion
    stage: Callable[[Any], int] = single_stage
    estimate: Callable[[Any, Any, int], float] = even_chances
    search: Tuning = Tuning()  # noqa: RUF009
    master: Tuning = Tuning(trust=0.5, margin=4.0)  # noqa: RUF009
    lenses: tuple[Lens, ...] = ()
    progress: Callable[[Any], float] = no_progress
    random_deck: Callable[[np.random.Generator], dict[str, int]] | None = None


def scripted_bots(game: str) -> ScriptedBots | None:
    """The game's scripts and its advice to search, or None if it has registered none."""
    reference = find_game(game).bots
    return None if reference is None else resolve(reference)


def lenses(game: str) -> tuple[Lens, ...]:
    return (scripted_bots(game) or ScriptedBots()).lenses


def find_lens(game: str, number: Any) -> Lens:
    """The game's lens with this number, counted from 1."""
    known = lenses(game)
    if type(number) is not int or not 1 <= number <= len(known):
        choices = listing([str(each + 1) for each in range(len(known))]) or "none"
        raise LudogymError(f"{game} has no lens {shown(number)}; this release gives it {choices}")
    return known[number - 1]


def lens_number(game: str, lens: Lens | None) -> int:
    """The number by which files name a lens; 0 for none."""
    return lenses(game).index(lens) + 1 if lens else 0


def follow_script(
    first: int, last: int, kits: Array, observations: Array, masks: Array, seeds: Array, actions: Array
) -> None:
    """Write the script's move for each observation."""
    scores = stack_floats(MAX_ACTIONS)
    for row in range(first, last):
        score_by_script(kits[0], observations[row], masks[row], seeds[row], scores)
        actions[row] = pick_best(scores, masks[row], seeds[row])


def _decide_by_script(network: Any, best: bool, state: Any, kit: Any, seen: Array, mask: Array) -> int:
    """The script's move in one game, for `CompiledBot`."""
    if count_legal(state) == 1:
        return nth_legal(state, 0)
    scores = stack_floats(MAX_ACTIONS)
    seed = np.uint64(bot_seed(state))
    look(state, kit, state.player + 0, seen, mask)
    score_by_script(kit, seen, mask, seed, scores)  # type: ignore[arg-type]
    return pick_best(scores, mask, seed)  # type: ignore[arg-type]


def _decide_by_chance(network: Any, best: bool, state: Any, kit: Any, seen: Array, mask: Array) -> int:
    """`pick_best` when all moves tie, which needs neither an observation nor a mask."""
    seed = bot_seed(state)
    chosen = 0
    ties = 0
    for word in range(len(state.legal)):
        bits = state.legal[word]
        while bits:
            action = word * WORD + lowest_bit(bits)
            ties = ties + 1
            bits = bits & (bits - 1)
            chosen = action if wins_tie(seed, action, ties) else chosen
    return chosen


@cache
def _kernel(kernels: Kernels, chosen: Script) -> Callable[..., None]:
    return kernels.compile(follow_script, {script: chosen})


class ScriptedPolicy(BuiltInPolicy):
    """`random`, `greedy` or `expert`."""

    def __init__(self, name: str, setup: Setup) -> None:
        super().__init__(name, setup)
        self._script = indifferent if name == "random" else getattr(scripted_bots(setup.game), name)

    def act(self, observations: Array, masks: Array, seeds: Array) -> Array:
        batch = self._checked(observations, masks, seeds)
        actions = np.empty(len(batch[0]), np.int64)
        kernel = _kernel(self.setup.kernels, self._script)
        run_sliced(kernel, len(actions), ROWS_A_THREAD, None, self.setup.kit, *batch, actions)
        return check_picked(actions)

    def _decider(self) -> tuple[Callable[..., int], Bindings]:
        return (_decide_by_chance, {}) if self._script is indifferent else (_decide_by_script, {script: self._script})
