"""A seated Stable-Baselines3 model plays the moves of its own `predict`."""

import base64
import io
import json
import pickle
import random
import zipfile
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
import sb3_contrib
import torch
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.distributions import CategoricalDistribution
from stable_baselines3.common.vec_env import VecExtractDictObs, VecFrameStack, VecNormalize
from support.seated_models import ACTIONS, ALGORITHMS, ID, SIZE, algorithm_class, decisions, make_model, vec_env

import ludogym
from ludogym import LudogymError, cli

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error:.*own moves")]
every_algorithm = pytest.mark.parametrize("name", ALGORITHMS)
SMALL = {"net_arch": [8]}


def ask(bot, observations, masks, seeds, ids=None):
    """A bot's moves. Without `ids`, each row is the first decision of a game."""
    if not hasattr(bot, "end"):
        return bot.act(observations, masks, seeds)
    context = SimpleNamespace(ids=np.arange(len(masks)) if ids is None else ids)
    actions = bot.act(observations, masks, seeds, context)
    if ids is None:
        bot.end(context.ids, None)
    return actions


def saved(model, folder, deterministic=False):
    model.save(folder / "model.zip")
    return ludogym.load_policy(f"sb3:{folder / 'model.zip'}", "facestamp", deterministic=deterministic)


def default_policy(name):
    return algorithm_class(name).policy_aliases["MlpLstmPolicy" if name == "RecurrentPPO" else "MlpPolicy"]


def shares(actions):
    return np.bincount(actions, minlength=ACTIONS) / len(actions)


@every_algorithm
def test_its_best_moves_are_those_of_predict_as_an_object_and_as_a_file(name, tmp_path):
    model = make_model(name)
    observations, masks, seeds = decisions()
    predicted = model.predict(observations, deterministic=True)[0]
    assert len(set(predicted)) > 3
    for bot in (ludogym.from_sb3(model, True), ludogym.from_sb3(model.policy, True), saved(model, tmp_path, True)):
        assert np.array_equal(ask(bot, observations, np.ones_like(masks), seeds), predicted)
        moves = ask(bot, observations, masks, seeds)
        assert masks[np.arange(len(masks)), moves].all()
        if name == "MaskablePPO":
            assert np.array_equal(moves, model.predict(observations, action_masks=masks, deterministic=True)[0])
    with pytest.raises(LudogymError, match=rf"does not fit beffababbo.*shape \({SIZE},\) and 47 actions"):
        ludogym.match("beffababbo", [model, "random"], 2)


@every_algorithm
def test_its_samples_are_those_of_predict(name):
    model, count = make_model(name), 3000
    observations = np.repeat(decisions(1)[0], count, 0)
    masks = np.tile(np.arange(ACTIONS) % 2 == 0 if name == "MaskablePPO" else np.ones(ACTIONS, bool), (count, 1))
    predicted = model.predict(observations, **{"action_masks": masks} if name == "MaskablePPO" else {})[0]
    assert (len(set(predicted)) == 1) == (name in ("DQN", "QRDQN", "ARS"))
    seated = ask(ludogym.from_sb3(model), observations, masks, np.arange(count))
    assert shares(seated) == pytest.approx(shares(predicted), abs=0.04)


def test_a_tie_goes_to_the_first_action_as_in_predict():
    model = sb3_contrib.ARS("LinearPolicy", gym.make(ID, opponents="random"))  # It starts with all weights at zero.
    observations, masks, seeds = decisions()
    assert np.array_equal(ludogym.from_sb3(model).act(observations, masks, seeds), masks.argmax(1))


def with_mirrored_input(base, method):
    """A subclass in which that method reads its first argument backwards."""

    def mirrored(self, first, *rest, **keywords):
        first = first.flip(-1) if isinstance(first, torch.Tensor) else first[..., ::-1].copy()
        return getattr(base, method)(self, first, *rest, **keywords)

    return type("Mirrored", (base,), {method: mirrored})


@pytest.mark.parametrize(
    ("name", "method"),
    [
        *((name, method) for name in ALGORITHMS for method in ("_predict", "predict", "algorithm")),
        *((name, "_get_action_dist_from_latent") for name in ("PPO", "MaskablePPO", "RecurrentPPO")),
        *((name, "get_distribution") for name in ("A2C", "MaskablePPO", "RecurrentPPO")),
        ("ARS", "forward"),
    ],
)
def test_a_subclass_plays_its_own_moves(name, method, tmp_path):
    if method == "algorithm":
        model = make_model(name, algorithm=with_mirrored_input(algorithm_class(name), "predict"))
    else:
        model = make_model(name, policy=with_mirrored_input(default_policy(name), method))
    observations, masks, seeds = decisions(24)
    predicted = model.predict(observations, deterministic=True)[0]
    assert not np.array_equal(predicted, make_model(name).predict(observations, deterministic=True)[0])
    bots = [ludogym.from_sb3(model, True)]
    if method == "_predict":  # The class cannot be imported, so the file and the pickle must both carry its code.
        bots.append(pickle.loads(pickle.dumps(saved(model, tmp_path, True))))
    for bot in bots:
        assert np.array_equal(ask(bot, observations, np.ones_like(masks), seeds), predicted)
        assert masks[np.arange(len(masks)), ask(bot, observations, masks, seeds)].all()


def test_a_subclass_that_samples_its_own_way_draws_from_the_seeds_among_the_legal_moves():
    class Uniform(CategoricalDistribution):
        def sample(self):
            return torch.randint(2, (1,)) + 2 * np.random.randint(2) + 4 * random.randrange(2)

    model = make_model("PPO")
    model.policy.action_dist = Uniform(ACTIONS)
    observations, masks, seeds = decisions(100)
    bot = ludogym.from_sb3(model)
    before = torch.get_rng_state(), np.random.get_state()[1:3], random.getstate()
    actions = bot.act(observations, np.ones_like(masks), seeds)
    assert set(actions) == set(range(8))
    np.testing.assert_equal(
        (before[0].numpy(), *before[1:]), (torch.get_rng_state().numpy(), np.random.get_state()[1:3], random.getstate())
    )
    assert np.array_equal(bot.act(observations[50:], np.ones_like(masks[50:]), seeds[50:]), actions[50:])
    assert masks[np.arange(100), bot.act(observations, masks, seeds)].all()


WRAPPINGS = {
    "plain": lambda envs: envs,
    "normalize": VecNormalize,
    "stack": lambda envs: VecFrameStack(envs, 3),
    "stack of normalize": lambda envs: VecFrameStack(VecNormalize(envs), 3),
    "normalize of stack": lambda envs: VecNormalize(VecFrameStack(envs, 2)),
    "extract of normalize": lambda envs: VecExtractDictObs(VecNormalize(envs), "observation"),
}


@pytest.mark.parametrize(
    ("name", "wrapping", "mask_in"),
    [
        *(("MaskablePPO", wrapping, "observation") for wrapping in WRAPPINGS),
        *(("PPO", wrapping, "info") for wrapping in list(WRAPPINGS)[1:-1]),
        *(("RecurrentPPO", wrapping, "info") for wrapping in ("plain", "stack")),
        ("RecurrentPPO", "normalize", "observation"),
        ("own RecurrentPPO", "stack", "info"),
        ("DQN", "stack", "info"),
    ],
)
def test_game_after_game_it_plays_as_it_does_in_its_wrapped_environment(name, wrapping, mask_in):
    bare = vec_env(3, mask_in=mask_in, max_turns=10)
    envs = WRAPPINGS[wrapping](bare)
    policy = with_mirrored_input(default_policy("RecurrentPPO"), "_predict") if name.startswith("own") else None
    model = make_model(name.split()[-1], envs, policy)
    bot = ludogym.load_policy(model, "facestamp", deterministic=True)
    seen, states, ended, ids = envs.reset(), None, np.ones(3, bool), np.arange(3)
    for _ in range(20):
        observations = np.stack([game.observation() for game in bare.get_attr("game")])
        masks = np.stack(bare.env_method("action_masks"))
        shown = masks if mask_in == "observation" else np.ones_like(masks)
        keywords = {"action_masks": masks} if name == "MaskablePPO" else {}
        predicted, states = model.predict(seen, states, ended, deterministic=True, **keywords)
        legal = shown[np.arange(3), predicted]
        assert np.array_equal(ask(bot, observations, shown, ids, ids)[legal], predicted[legal])
        seen, _, ended, _ = envs.step(masks.argmax(1))
        ids = ids + 3 * ended
    assert ids.min() >= 3


@pytest.mark.parametrize("name", ["RecurrentPPO", "DQN"])
def test_a_saved_model_with_memory_keeps_one_for_each_seat_of_each_game_and_then_forgets_it(name, tmp_path):
    model = make_model(name, VecFrameStack(vec_env(), 2))
    bot, frames, states, right = saved(model, tmp_path, True), {}, {}, []

    class Beside:
        """Every action is allowed, so that the bot's choice is the model's own."""

        def act(self, observations, masks, seeds, context):
            actions = bot.act(observations, np.ones_like(masks), seeds, context)
            for seen, key, action in zip(observations, context.ids, actions, strict=True):
                stack = np.concatenate([frames.get(key, 0 * seen), seen])
                predicted, states[key] = model.predict(stack, states.get(key), deterministic=True)
                frames[key] = seen
                right.append(predicted == action)
            return masks.argmax(1)

        end = bot.end

    ludogym.match("facestamp", [Beside()] * 2, 4, max_turns=16)
    assert len(right) > 50 and all(right) and not bot._memories
    assert ludogym.match("facestamp", [model, "random"], 2, max_turns=9).complete
    with pytest.raises(LudogymError, match="history=True"):
        ludogym.choose_action(bot, ludogym.new_game("facestamp"))


@every_algorithm
def test_a_file_warns_if_and_only_if_its_observations_were_normalised(name, tmp_path):
    saved(make_model(name, vec_env(max_turns=4)).learn(8), tmp_path)
    saved(make_model(name, VecNormalize(vec_env(max_turns=4), norm_obs=False)).learn(8), tmp_path)
    envs = VecNormalize(vec_env(max_turns=4))
    model = make_model(name, envs).learn(8)
    with pytest.warns(UserWarning, match=r"VecNormalize.*from_sb3\(model, normalize="):
        saved(model, tmp_path)
    loaded = algorithm_class(name).load(tmp_path / "model.zip")
    with pytest.warns(UserWarning, match="VecNormalize"):
        ludogym.load_policy(loaded, "facestamp")

    envs.save(tmp_path / "statistics.pkl")
    bot = ludogym.from_sb3(loaded, True, VecNormalize.load(tmp_path / "statistics.pkl", vec_env()))
    observations, masks, seeds = decisions()
    moves = ask(ludogym.load_policy(bot, "facestamp"), observations, np.ones_like(masks), seeds)
    assert np.array_equal(moves, model.predict(envs.normalize_obs(observations), deterministic=True)[0])


def test_a_wrapper_that_a_seat_cannot_redo_is_named():
    wrappers = gym.wrappers
    with pytest.warns(UserWarning, match="observations that NormalizeObservation changed"):
        ludogym.load_policy(make_model("PPO", wrappers.NormalizeObservation(gym.make(ID))), "facestamp")
    with pytest.raises(LudogymError, match="made by FrameStackObservation"):
        ludogym.load_policy(make_model("PPO", wrappers.FrameStackObservation(gym.make(ID), 2)), "facestamp")
    flat_stack = wrappers.FlattenObservation(wrappers.FrameStackObservation(gym.make(ID), 2))
    with pytest.raises(LudogymError, match="a wrapper may have changed them"):
        ludogym.load_policy(make_model("PPO", flat_stack).policy, "facestamp")
    with pytest.raises(LudogymError, match="the VecNormalize in normalize= is for"):
        other = VecNormalize(VecFrameStack(vec_env(), 2))
        ludogym.load_policy(ludogym.from_sb3(make_model("PPO"), normalize=other), "facestamp")


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(name, content))


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle that playing does not need was opened",)


@every_algorithm
def test_loading_a_file_opens_only_what_playing_needs_and_moves_no_generator(name, tmp_path):
    def trapped(member, content):
        if member != "data":
            return b"" if "optimizer" in member else content
        needed = (
            "policy_class",
            "policy_kwargs",
            "observation_space",
            "action_space",
            "_last_obs",
            "_last_original_obs",
        )
        trap = {":serialized:": base64.b64encode(pickle.dumps(Trap())).decode()}
        return json.dumps({key: value if key in needed else trap for key, value in json.loads(content).items()})

    expected = ask(saved(make_model(name), tmp_path), *decisions(20))
    rewrite(tmp_path / "model.zip", trapped)
    before = torch.get_rng_state()
    bot = ludogym.load_policy(f"sb3:{tmp_path / 'model.zip'}", "facestamp")
    assert np.array_equal(ask(bot, *decisions(20)), expected) and torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("is_importable", [True, False])
def test_a_file_from_another_python_is_refused_only_if_its_policy_is_bytecode(is_importable, tmp_path):
    policy = None if is_importable else with_mirrored_input(default_policy("PPO"), "_predict")
    make_model("PPO", policy=policy, learning_rate=lambda left: left / 100).save(path := tmp_path / "model.zip")
    rewrite(path, lambda member, content: b"- Python: 3.9.1" if member == "system_info.txt" else content)
    if is_importable:
        assert ludogym.match("facestamp", [f"sb3:{path}", "random"], 2, max_turns=4).complete
    else:
        with pytest.raises(LudogymError, match=r"code that Python 3\.9 compiled"):
            ludogym.load_policy(f"sb3:{path}", "facestamp")


def test_a_wrong_argument_is_named():
    model = make_model("PPO")
    for subject, arguments in [
        ("model", ["model.zip"]),
        ("model", [algorithm_class("PPO")("MlpPolicy", "Pendulum-v1")]),
        ("deterministic", [model, VecNormalize(vec_env())]),
        ("normalize", [model, False, "statistics.pkl"]),
    ]:
        with pytest.raises(LudogymError, match=subject) as raised:
            ludogym.from_sb3(*arguments)
        assert raised.value.subject == subject


def test_a_zip_is_opened_only_with_consent(tmp_path):
    (path := tmp_path / "model.zip").write_bytes(b"junk")
    with pytest.raises(ludogym.LudogymError, match=f"name it as sb3:{path}"):
        ludogym.load_policy(path.as_posix(), "facestamp")
    with pytest.raises(ludogym.LudogymError, match="not a model saved by"):
        ludogym.load_policy(f"sb3:{path}", "facestamp")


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
