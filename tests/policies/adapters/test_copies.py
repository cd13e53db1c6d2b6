"""Every form of model can be copied and pickled in every state that it can be in, and copying changes nothing."""

import copy
import pickle
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize
from support.environments import make, make_aec, make_parallel, make_vec, pick, play, play_on, run_python, same
from support.outside_bots import Hashing, ismcts, write_onnx
from support.seated_models import (
    ALGORITHMS,
    RECORDINGS,
    SETUP,
    Noisy,
    algorithm_class,
    decisions,
    make_model,
    network,
    vec_env,
)

import ludogym

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore", "error:.*deepcopy")]


def pickled(value):
    return pickle.loads(pickle.dumps(value))


class OwnPredict(algorithm_class("PPO")):
    def predict(self, observation, **keywords):
        return super().predict(-observation, **keywords)


def in_training():
    """A module that still holds its last output, which is part of an autograd graph."""
    module = network(SETUP)
    module.last_output = module(torch.from_numpy(decisions(4)[0]))
    return module


def saved(folder):
    make_model("MaskablePPO").learn(8).save(folder / "model.zip")
    return f"sb3:{folder / 'model.zip'}"


def with_loaded_statistics(folder):
    envs = VecNormalize(vec_env(max_turns=4))
    model = make_model("PPO", envs).learn(8)
    envs.save(folder / "statistics.pkl")
    return ludogym.from_sb3(model.policy, normalize=pickle.loads((folder / "statistics.pkl").read_bytes()))


FORMS = {
    **{f"trained {name}": lambda _, name=name: make_model(name).learn(8) for name in ALGORITHMS},
    "trained policy": lambda _: make_model("A2C").learn(8).policy,
    "own predict": lambda _: make_model("PPO", algorithm=OwnPredict, learning_rate=lambda left: left / 100).learn(8),
    "normalized stack": lambda _: make_model("PPO", VecFrameStack(VecNormalize(vec_env(max_turns=4)), 2)).learn(8),
    "loaded statistics": with_loaded_statistics,
    "zip": saved,
    "module in training": lambda _: in_training(),
    "noisy module": lambda _: Noisy(),
    **{f"{form} module": lambda _, record=record: record(network(SETUP)) for form, record in RECORDINGS.items()},
    "onnx": lambda folder: write_onnx(folder / "bot.onnx"),
    "OpenSpiel policy": lambda _: ludogym.from_openspiel(lambda game: Hashing(game)),
    "OpenSpiel bot": lambda _: ludogym.from_openspiel(ismcts),
}


@pytest.mark.parametrize("form", FORMS)
def test_copies_of_copies_play_on_alike_from_the_middle_of_a_game(form, tmp_path):
    env = make("facestamp", 2, FORMS[form](tmp_path), max_turns=8)
    expected = play(env, 0)
    unplayed = pickled(env)
    info = env.reset(seed=0)[1]
    random = np.random.default_rng(0)
    for _ in range(2):
        info = env.step(pick(info["action_mask"], random))[-1]
    before = torch.get_rng_state()
    twins = [copy.deepcopy(pickled(copy.deepcopy(env))), pickled(pickled(env))]
    assert torch.equal(torch.get_rng_state(), before)
    rest = play_on(env, info)
    assert all(same(play_on(twin, info), rest) for twin in twins)
    assert all(same(play(each, 0), expected) for each in (env, unplayed, gym.make(env.spec)))


def test_a_model_in_training_is_copied_in_every_environment_and_in_every_way_of_naming_it():
    model = make_model("MaskablePPO").learn(8)
    for opponents in (model, ["random", model], {"mine": model}, {"mine": model, "other": "random"}):
        for build in (make, make_vec, make_aec, make_parallel):
            env = build("facestamp", 3, opponents=opponents)
            assert env.unwrapped.opponents is opponents
            for twin in (copy.deepcopy(env), pickled(env)):
                assert str(twin.reset(seed=0)) == str(env.reset(seed=0))
    env = make("facestamp", 2, "random")
    env.unwrapped.opponents = model
    assert same(play(copy.deepcopy(env), 0), play(env, 0))


def test_a_copy_keeps_its_weights_while_the_original_follows_the_model():
    model = make_model("PPO")
    bot = ludogym.from_sb3(model, deterministic=True)
    twin, before = copy.deepcopy(bot), bot.act(*decisions(50))
    torch.nn.init.normal_(model.policy.action_net.weight)
    assert np.array_equal(twin.act(*decisions(50)), before) and not np.array_equal(bot.act(*decisions(50)), before)


def test_a_pickled_bot_plays_alike_in_a_fresh_process_without_its_file(tmp_path):
    forms = ["onnx", "OpenSpiel policy", "OpenSpiel bot"]
    bots = [ludogym.load_policy(FORMS[form](tmp_path), "facestamp") for form in forms]
    expected = ludogym.collect("facestamp", bots, 3, seed=0, max_turns=6).actions.tolist()
    (tmp_path / "bot.onnx").unlink()
    (tmp_path / "bots.pkl").write_bytes(pickle.dumps(bots))
    code = """
import pickle, sys, ludogym
sys.path.append(sys.argv[1])
bots = pickle.load(open("bots.pkl", "rb"))
print(ludogym.collect("facestamp", bots, 3, seed=0, max_turns=6).actions.tolist())
"""
    tests = Path(__file__).parents[2]
    assert run_python("-c", code, tests, cwd=tmp_path) == str(expected)
