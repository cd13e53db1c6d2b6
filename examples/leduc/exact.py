"""Exact answers from OpenSpiel: `python examples/leduc/exact.py random POLICY...` prints the NashConv of each.

NashConv sums, over both seats, the chips a game that a best response would gain. An equilibrium has 0.
"""

import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pyspiel

import ludogym

THEIRS = pyspiel.load_game("leduc_poker")
SUITS = 2  # OpenSpiel numbers its cards by rank, then suit.


@cache
def seeds() -> dict[tuple[int, ...], int]:
    """For each run of ranks that can be dealt, a seed that deals it. Betting draws no random number."""
    found = {}
    for seed in range(500):
        game = ludogym.new_game("leduc", seed)
        for _ in range(2):
            game.step(game.setup.actions.index("call"))
        ranks = tuple(game.state.cards.tolist())
        found[ranks] = found[ranks[:2]] = seed
    return found


def twin(state: Any) -> ludogym.Game:
    """Our game after the same cards and moves."""
    history = state.full_history()
    ranks = tuple(step.action // SUITS for step in history if step.player == pyspiel.PlayerId.CHANCE)
    game = ludogym.Game.deal(setup(), seeds()[ranks])
    for step in history:
        if step.player != pyspiel.PlayerId.CHANCE:
            game.step(step.action)
    return game


@cache
def setup() -> ludogym.Setup:
    return ludogym.make_setup("leduc")


def states(state: Any = None) -> Iterator[Any]:
    """Every decision and every ending of OpenSpiel's game."""
    state = state or THEIRS.new_initial_state()
    if not state.is_chance_node():
        yield state
    for action in state.legal_actions():
        yield from states(state.child(action))


@cache
def information_states() -> dict[str, ludogym.Game]:
    one_of_each = {state.information_state_string(): state for state in states() if not state.is_terminal()}
    return {key: twin(state) for key, state in one_of_each.items()}


def as_theirs(bot: Any) -> Any:
    """The probabilities of `random`, or of a trained network, as OpenSpiel's tabular policy."""
    games = information_states()
    seen = np.array([game.observation() for game in games.values()])
    masks = np.array([game.action_mask() for game in games.values()])
    network: Any = None if bot == "random" else ludogym.load_policy(bot, "leduc")
    chances = (network.evaluate(seen, masks)[0] if network else masks).astype(float)
    rows = zip(games.items(), chances / chances.sum(1, keepdims=True), strict=True)
    return pyspiel.TabularPolicy({key: [(a, row[a]) for a in game.legal_actions()] for (key, game), row in rows})


def nash_conv(bot: Any) -> float:
    return float(pyspiel.nash_conv(THEIRS, as_theirs(bot)))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(f"{nash_conv(name):.6f}  {name}")
