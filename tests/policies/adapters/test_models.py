"""Users' torch modules and Stable-Baselines3 models take a seat with no adapter code."""

import io
import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
import sb3_contrib
import stable_baselines3
import torch
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

import ludogym
from ludogym import cli
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.policies.files import write_module_policy

pytestmark = pytest.mark.slow

ID = "ludogym/FaceStamp-v0"
SETUP = ludogym.make_setup("facestamp")
SIZE, ACTIONS = SETUP.layout.size, SETUP.num_actions
SMALL = {"net_arch": [8]}


@pytest.fixture(scope="module")
def asked():
    batch = Batch(SETUP, 300)
    batch.deal(spread_seeds(0, batch.size))
    return batch.look()


def network(setup):
    return nn.Sequential(nn.Linear(setup.layout.size, 16), nn.BatchNorm1d(16), nn.Dropout(), nn.Linear(16, ACTIONS))


class Giving(nn.Module):
    def __init__(self, give):
        super().__init__()
        self.give = give

    def forward(self, observations):
        return self.give(len(observations))


def test_a_module_samples_its_masked_softmax_from_the_seeds(asked):
    logits, mask = torch.linspace(-3, 3, ACTIONS), asked[1][asked[1].sum(1).argmax()]
    module, count = Giving(lambda rows: (logits.expand(rows, -1), None)), 8000
    batch = np.zeros((count, SIZE)), np.tile(mask, (count, 1)), np.arange(count)
    odds = logits.exp().numpy() * mask
    actions = ludogym.from_torch(module).act(*batch)
    assert np.bincount(actions, minlength=ACTIONS) / count == pytest.approx(odds / odds.sum(), abs=0.02)
    assert set(ludogym.from_torch(module, deterministic=True).act(*batch)) == {odds.argmax()}


def test_a_module_in_training_gives_one_result_a_seed_and_stays_in_training():
    module = network(SETUP)
    first, again, other = (ludogym.match("facestamp", [module, "random"], 60, seed) for seed in (1, 1, 2))
    assert first == again and first.bots != other.bots
    assert all(part.training for part in module.modules()) and module[1].num_batches_tracked == 0


def test_logits_do_not_depend_on_the_size_of_the_batch(asked):
    bot = ludogym.from_torch(network(SETUP))
    alone = [bot._logits(asked[0][[row]], asked[1][[row]])[0] for row in range(70)]
    assert np.array_equal(alone, bot._logits(*asked[:2])[:70])


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (nn.Linear(SIZE, 5), r"does not fit facestamp.*47 actions.*not \(32, 5\)"),
        (nn.Linear(5, ACTIONS), f"does not fit facestamp.*observations of {SIZE}"),
        (Giving(lambda rows: {"logits": 1}), "must give logits"),
        (Giving(lambda rows: torch.full((rows, ACTIONS), torch.nan)), "NaN"),
    ],
)
def test_a_module_that_does_not_fit_is_told_why(module, message):
    with pytest.raises(ludogym.LudogymError, match=message):
        ludogym.match("facestamp", [module, "random"], 2)


def test_a_stored_network_needs_its_code_again(tmp_path, asked):
    module, path = network(SETUP), tmp_path / "own.safetensors"
    write_module_policy(path, SETUP, {name: value.numpy() for name, value in module.state_dict().items()}, [])
    assert (ludogym.load_policy(path, network=network).act(*asked) == ludogym.from_torch(module).act(*asked)).all()
    for arguments, message in [
        ({}, "network of your own"),
        ({"network": lambda setup: nn.Linear(1, 1)}, "must make the module that was trained"),
        ({"network": network, "game": "beffababbo"}, "trained on facestamp"),
    ]:
        with pytest.raises(ludogym.LudogymError, match=message):
            ludogym.load_policy(path, **arguments)


@pytest.mark.parametrize("name", ["PPO", "A2C", "DQN", "MaskablePPO", "TRPO", "QRDQN", "ARS"])
def test_each_algorithm_plays_as_it_predicts_from_an_object_and_from_a_file(name, asked, tmp_path):
    algorithm = getattr(stable_baselines3, name, None) or getattr(sb3_contrib, name)
    small = {"buffer_size": 1} if "DQN" in name else {"zero_policy": False} if name == "ARS" else {}
    model = algorithm("MlpPolicy", gym.make(ID, opponents="random"), policy_kwargs=dict(SMALL), seed=0, **small)
    model.save(tmp_path / "model.zip")
    stored = ludogym.load_policy(f"sb3:{tmp_path / 'model.zip'}", "facestamp", deterministic=True)
    observations, masks, seeds = asked
    for bot in (ludogym.from_sb3(model, deterministic=True), stored, pickle.loads(pickle.dumps(stored))):
        predicted = model.predict(observations, deterministic=True)[0]
        assert (bot.act(observations, np.ones_like(masks), seeds) == predicted).mean() > 0.99
        assert masks[np.arange(len(masks)), bot.act(*asked)].all()
    with pytest.raises(ludogym.LudogymError, match=rf"does not fit beffababbo.*shape \({SIZE},\) and 47 actions"):
        ludogym.match("beffababbo", [model, "random"], 2)


def test_a_model_sees_observations_as_it_did_in_training(asked):
    envs = VecNormalize(make_vec_env(ID, 2, env_kwargs={"opponents": "random"}))
    envs.obs_rms.update(asked[0])
    model = sb3_contrib.MaskablePPO("MlpPolicy", envs, policy_kwargs=SMALL, seed=0)
    expected = model.predict(envs.normalize_obs(asked[0]), action_masks=asked[1], deterministic=True)[0]
    bots = (
        ludogym.from_sb3(model, True),
        ludogym.from_sb3(model.policy, True, envs),
        ludogym.from_sb3(model.policy, True),
    )
    assert [(bot.act(*asked) == expected).mean() > 0.99 for bot in bots] == [True, True, False]


def test_a_zip_is_opened_only_with_consent(tmp_path):
    (path := tmp_path / "model.zip").write_bytes(b"junk")
    with pytest.raises(ludogym.LudogymError, match=f"name it as sb3:{path}"):
        ludogym.load_policy(path.as_posix(), "facestamp")
    with pytest.raises(ludogym.LudogymError, match="not a model saved by"):
        ludogym.load_policy(f"sb3:{path}", "facestamp")


def test_a_recurrent_model_keeps_a_state_for_each_seat_of_each_game():
    settings = {"policy_kwargs": {"lstm_hidden_size": 16, **SMALL}, "n_steps": 8, "batch_size": 8, "seed": 0}
    model = sb3_contrib.RecurrentPPO("MlpLstmPolicy", gym.make(ID, opponents="random"), **settings)
    bot, states, wrong = ludogym.from_sb3(model, deterministic=True), {}, []

    class Beside:
        """Every action is allowed, so that the bot's choice is the model's own."""

        def act(self, observations, masks, seeds, context):
            actions = bot.act(observations, np.ones_like(masks), seeds, context)
            for seen, id, action in zip(observations, context.ids, actions, strict=True):
                predicted, states[id] = model.predict(seen, states.get(id), deterministic=True)
                wrong.append(predicted != action)
            return masks.argmax(1)

        end = bot.end

    ludogym.match("facestamp", [Beside()] * 2, 4, max_turns=30)
    assert len(wrong) > 100 and np.mean(wrong) < 0.02 and not bot._states
    assert ludogym.match("facestamp", [model, "random"], 2, max_turns=9).complete


def test_a_stock_model_is_trained_saved_rated_and_met_at_the_table(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model = sb3_contrib.MaskablePPO("MlpPolicy", gym.make(ID), n_steps=64, n_epochs=1, policy_kwargs=SMALL, seed=0)
    model.learn(192, CheckpointCallback(64, "saved", "ppo"))
    bots = [f"step {steps}=sb3:saved/ppo_{steps}_steps.zip" for steps in (64, 128, 192)]
    cli.main(["tournament", "facestamp", *bots, "random", "expert", "--games", "20", "--anchor", "random", "--json"])
    ratings = {bot["name"]: bot["rating"] for bot in json.loads(capsys.readouterr().out)["bots"]}
    assert list(ratings) == ["step 64", "step 128", "step 192", "random", "expert"]
    assert ratings["random"] == 0 and max(ratings, key=ratings.get) == "expert"

    monkeypatch.setattr("sys.stdin", io.StringIO("1\n" * 500))
    cli.main(["play", "facestamp", "--terminal", "--seats", "person", bots[-1], "--seed", "0", "--record", "met.jsonl"])
    assert ludogym.read_records("met.jsonl")[0].bots == ["person", "step 192"]
