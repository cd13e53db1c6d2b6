"""ONNX models, OpenSpiel's players and extra games, for the tests that seat and copy bots from other libraries."""

import sys
from contextlib import contextmanager
from pathlib import Path

import gymnasium as gym
import numpy as np
import pettingzoo

import ludogym
from ludogym.envs.registry import GAMES

SETUP = ludogym.make_setup("facestamp")
SIZE, ACTIONS = SETUP.layout.size, SETUP.num_actions
WEIGHT = np.random.default_rng(0).normal(size=(SIZE, ACTIONS)).astype(np.float32)


def write_onnx(path, nodes=None, inputs=None, outputs=("scores",), weight=WEIGHT, **saving):
    """By default a linear model. `nodes` lists (operator, inputs, output), and `inputs` maps names to (type, shape)."""
    import onnx
    from onnx import helper, numpy_helper

    inputs = inputs or {"x": (np.float32, ["n", SIZE])}
    graph = helper.make_graph(
        [
            helper.make_node(operator, reads, [output], **dict(attributes))
            for operator, reads, output, *attributes in nodes or [("MatMul", ["x", "weight"], "scores")]
        ],
        "test",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
            for name, (dtype, shape) in inputs.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(weight, "weight")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
    onnx.save(model, path, "protobuf", **saving)
    return path


def ismcts(game):
    """As most users make it: none of its generators is seeded."""
    from open_spiel.python.algorithms import ismcts, mcts

    return ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(), uct_c=1, max_simulations=8)


class Hashing:
    """An OpenSpiel policy whose move depends on the whole information state."""

    def __init__(self, game):
        pass

    def action_probabilities(self, state):
        legal = state.legal_actions()
        return {legal[sum(state.information_state_string().encode()) % len(legal)]: 1.0}


@contextmanager
def extra_games():
    """Leduc poker; `tricks`, which has no events; and `misere`, which has options of many types."""
    leduc = str(Path(__file__).parents[2] / "examples" / "leduc")
    registries = [GAMES, gym.registry, pettingzoo.aec_registry, pettingzoo.parallel_registry]
    before = [set(registry) for registry in registries]
    sys.path.append(leduc)
    ludogym.register_game("leduc", "example/Leduc-v0", "ludogym_leduc:SPEC")
    ludogym.register_game("tricks", "example/Tricks-v0", "support.tricks:SPEC", "support.tricks:BOTS")
    ludogym.register_game("misere", "example/Misere-v0", "arena_games:MISERE", "support.tricks:BOTS")
    try:
        yield
    finally:
        sys.path.remove(leduc)
        for registry, known in zip(registries, before, strict=True):
            for name in set(registry) - known:
                del registry[name]
