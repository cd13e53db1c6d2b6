"""Tune an expert's weights by self-play, and print them: `python scripts/tune_expert.py GAME`.

The method is an evolution strategy. Every seat of every game plays with its own Gaussian perturbation of the weights,
and the weights then move toward the perturbations that won.
"""

import argparse
from importlib import import_module
from typing import Any

import numpy as np

from ludogym.envs._engine.engine import bot_seed, look, step
from ludogym.envs.authoring.compiler import stub
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import MAX_ACTIONS, Status, fill
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.setup import game_spec, make_setup
from ludogym.policies._inference.stack import stack_floats
from ludogym.policies.base import pick_best

RANDOM_EVERY = 7  # The opponents play at random in one game of seven, so that the expert does not only beat itself.
MODULES = {"facestamp": "ludogym.policies.facestamp.expert", "beffababbo": "ludogym.policies.beffababbo.expert"}


@stub
def advise(weights: Any, kit: Any, seen: Array, mask: Array, seed: int, scores: Array) -> None: ...


def play(states: Array, kits: Array, weights: Array, seen: Array, mask: Array) -> None:
    """A kernel that plays each game to its end, with the weights of `weights[game, seat]`."""
    scores = stack_floats(MAX_ACTIONS)
    for row in range(len(states)):
        state = states[row]
        while state.status == Status.ASKING:
            look(state, kits[0], state.player + 0, seen, mask)
            fill(scores, 0)
            if state.player == 0 or row % RANDOM_EVERY:
                advise(weights[row, state.player], kits[0], seen, mask, bot_seed(state), scores)
            step(state, kits[0], pick_best(scores, mask, bot_seed(state)))


def tune(game: str, rounds: int, games: int, solo: bool) -> dict[str, float]:
    module = import_module(MODULES[game])
    names = module.WEIGHTS._fields
    weights = np.array(module.SOLO_WEIGHTS if solo else module.WEIGHTS)
    setups = [make_setup(game, **table) for table in game_spec(game).tables]
    batch = Batch([setup for setup in setups if (setup.num_players == 1) == solo], games)
    random = np.random.default_rng(0)
    setup = batch.setup
    history = []
    kernel = setup.kernels.compile(play, {advise: module.advise})
    for number in range(rounds):
        scale = 0.3 * np.abs(weights) + 0.04
        noise = random.standard_normal((games, setup.num_players, len(names)))
        tried = (weights + scale * noise).view([(name, float) for name in names])[..., 0].copy()
        batch.deal(spread_seeds(0, games, number))
        kernel(
            batch.states,
            setup.kit,
            tried,
            np.empty(setup.layout.size, np.float32),
            np.empty(setup.num_actions, np.int8),
        )
        rewards = batch.score()[1]
        evidence = np.einsum("gs,gsw->w", rewards, noise) / np.linalg.norm(rewards)  # In standard errors.
        weights = weights + 0.3 * scale * np.clip(evidence, -3, 3)
        history.append(weights)
    return dict(zip(names, np.mean(history[-rounds // 3 :], axis=0).round(2).tolist(), strict=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=MODULES)
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--games", type=int, default=20_000)
    parser.add_argument("--solo", action="store_true", help="BeffaBabbo's weights against three dummies")
    print(tune(**vars(parser.parse_args())))
