"""`FILE.onnx` takes a seat, and `ludogym export` writes such a file."""

import json
import re

import numpy as np
import pytest
from support.outside_bots import ACTIONS, SETUP, SIZE, WEIGHT, write_onnx

import ludogym
from ludogym import LudogymError, cli
from ludogym.policies._inference.network import NetworkPolicy
from ludogym.policies.files import write_module_policy, write_policy

pytestmark = pytest.mark.slow
LINEAR = ("MatMul", ["x", "weight"], "scores")
FLOATS = (np.float32, ["n", SIZE])
WINKS = {"red wink": 9, "red eye": 15}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def decisions(game="facestamp", players=2):
    data = ludogym.collect(game, ["random"] * players, games=players, seed=0)
    return data.observations[:200], data.masks[:200], np.arange(len(data.masks[:200]))


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"inputs": {"x": (np.float32, [1, SIZE])}},
        {"inputs": {"x": (np.float32, [7, SIZE])}},
        {"inputs": {"x": (np.float32, [SIZE])}},
        {"inputs": {"x": (np.float32, None)}},
        {"inputs": {"x": (np.float64, [None, SIZE])}, "weight": WEIGHT.astype(np.float64)},
        {"nodes": [("Neg", ["x"], "value"), ("MatMul", ["x", "weight"], "logits")], "outputs": ["value", "logits"]},
        {"save_as_external_data": True, "location": "bot.onnx.data"},
    ],
    ids=["open", "one row", "seven rows", "no batch", "no shape", "double", "named output", "weights beside it"],
)
def test_a_model_as_exporters_write_it_plays_its_best_legal_move(form, tmp_path):
    (tmp_path / "models").mkdir()
    bot = ludogym.load_policy(write_onnx(tmp_path / "models" / "bot.ONNX", **form), "facestamp", deterministic=True)
    observations, masks, seeds = decisions()
    best = np.where(masks, observations @ WEIGHT, -np.inf).argmax(1)
    assert np.array_equal(bot.act(observations, masks, seeds), best)


def test_a_model_with_an_input_for_the_mask_is_given_it():
    nodes = [("Cast", ["action_mask"], "legal", ("to", 1)), ("Add", ["legal", "weight"], "scores")]
    inputs = {"action_mask": (np.bool_, ["n", ACTIONS]), "x": FLOATS}
    bot = ludogym.load_policy(write_onnx("bot.onnx", nodes, inputs, weight=WEIGHT[0]), "facestamp")
    observations, masks, seeds = decisions()
    assert np.array_equal(bot._logits(observations, masks, seeds), masks + WEIGHT[0])


def test_it_samples_the_masked_softmax_from_the_seeds():
    bot = ludogym.load_policy(write_onnx("bot.onnx", weight=WEIGHT / 5), "facestamp")
    observations, masks, _ = decisions()
    row, count = masks.sum(1).argmax(), 4000
    batch = np.tile(observations[row], (count, 1)), np.tile(masks[row], (count, 1)), np.arange(count)
    weights = np.exp(observations[row] @ WEIGHT / 5) * masks[row]
    actions = bot.act(*batch)
    assert np.bincount(actions, minlength=ACTIONS) / count == pytest.approx(weights / weights.sum(), abs=0.03)
    assert np.array_equal(bot.act(*(array[::-1] for array in batch))[::-1], actions)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"weight": WEIGHT[:, :5]}, r"does not fit facestamp.*47 actions.*not \(32, 5\)"),
        ({"inputs": {"x": (np.float32, ["n", 5])}, "weight": WEIGHT[:5]}, f"observations of {SIZE} numbers"),
        ({"inputs": {"x": FLOATS, "state": FLOATS}}, r"cannot load bot.onnx: its inputs must be.*\['x', 'state'\]"),
        ({"inputs": {"x": (np.float32, [10**9, SIZE])}}, "its batch size must be open"),
        ({"nodes": [LINEAR, ("ArgMax", ["scores"], "action", ("axis", 1))], "outputs": ["action"]}, "must give logits"),
        ({"nodes": [("NoSuchOperator", ["x"], "scores")]}, "cannot load bot.onnx.*NoSuchOperator"),
        ({"weight": WEIGHT * np.nan}, "NaN"),
    ],
)
def test_a_model_that_cannot_play_is_told_why(form, message, capfd):
    with pytest.raises(LudogymError, match=message):
        ludogym.match("facestamp", [write_onnx("bot.onnx", **form), "random"], 2)
    assert capfd.readouterr().err == ""


def test_a_file_that_is_no_model_is_told_why(tmp_path, monkeypatch):
    whole = write_onnx(tmp_path / "whole.onnx").read_bytes()
    for content in (b"", b"version https://git-lfs.github.com/spec/v1\n", whole[:1000]):
        (tmp_path / "bot.onnx").write_bytes(content)
        with pytest.raises(LudogymError, match=r"cannot load bot\.onnx: it is not an ONNX model"):
            ludogym.load_policy("bot.onnx", "facestamp")
    with pytest.raises(LudogymError, match="there is no such file"):
        ludogym.load_policy("absent.onnx", "facestamp")
    write_onnx("split.onnx", save_as_external_data=True, location="split.data")
    (tmp_path / "split.data").unlink()
    with pytest.raises(LudogymError, match=r"split\.data"):
        ludogym.load_policy("split.onnx", "facestamp")
    monkeypatch.setattr("ludogym.policies._adapters.onnx_models.find_spec", lambda name: None)
    with pytest.raises(LudogymError, match=r"ludogym\[onnx\]"):
        ludogym.load_policy("whole.onnx", "facestamp")


def test_only_noise_that_reaches_the_logits_is_warned_of(recwarn):
    nodes = [LINEAR, ("RandomNormalLike", ["scores"], "noise")]
    ludogym.load_policy(write_onnx("bot.onnx", nodes, outputs=["scores", "noise"]), "facestamp")
    assert not recwarn
    with pytest.warns(UserWarning, match="RandomNormalLike, so one seed will not give one result"):
        ludogym.load_policy(write_onnx("bot.onnx", nodes, outputs=["noise"]), "facestamp")


@pytest.mark.parametrize(("game", "players"), [("facestamp", 2), ("beffababbo", 4)])
def test_an_exported_policy_is_the_same_network_in_onnxruntime_and_the_same_bot(game, players, capsys):
    import onnx
    import onnxruntime

    cli.main(["export", "learned-v1", "--game", game, "--out", "bot.onnx"])
    policy = ludogym.load_policy("learned-v1", game)
    assert f"logits (n, {policy.setup.num_actions})" in capsys.readouterr().out
    onnx.checker.check_model("bot.onnx", full_check=True)

    observations, masks, _ = decisions(game, players)
    session = onnxruntime.InferenceSession("bot.onnx")
    logits, values = session.run(["logits", "values"], {"observations": observations})
    own_logits, own_values = policy.outputs(observations, masks)
    assert logits[masks] == pytest.approx(own_logits[masks], abs=1e-3)
    assert values == pytest.approx(own_values, abs=1e-4)
    assert json.loads(session.get_modelmeta().custom_metadata_map["ludogym"])["actions"] == list(policy.setup.actions)

    others = ["random"] * (players - 1)
    exported, original = (ludogym.collect(game, [bot, *others], 4, seed=0) for bot in ("bot.onnx", "learned-v1"))
    assert np.array_equal(exported.actions, original.actions)


def test_an_exported_policy_knows_its_game_and_deck(tmp_path):
    setup = ludogym.make_setup("facestamp", deck=WINKS)
    layer = np.ones((setup.num_actions + 1, setup.layout.size), np.float32), np.zeros(setup.num_actions + 1, np.float32)
    write_policy(tmp_path / "own.safetensors", NetworkPolicy("own", setup, [layer]))
    for _ in range(2):  # An older export may be replaced.
        cli.main(["export", "own.safetensors", "--out", "bot.onnx"])
    assert ludogym.match("facestamp", ["bot.onnx", "random"], 2, deck=WINKS, max_turns=4).complete
    with pytest.raises(LudogymError, match="exported for a deck with other kinds of card"):
        ludogym.load_policy("bot.onnx", "facestamp", deck={"blue wink": 9, "blue eye": 15})
    with pytest.raises(LudogymError, match="exported for the game 'facestamp'"):
        ludogym.load_policy("bot.onnx", "beffababbo")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("learned --game facestamp --out bot.onnx", "lens.*ludogym train facestamp --lens 0 --teacher learned-v"),
        ("learned-v1 --out bot.onnx", "--game facestamp or beffababbo"),
        ("expert --game facestamp --out bot.onnx", "POLICY must be a .safetensors file"),
        ("run --out bot.onnx", "that run's policy is run/policy.safetensors"),
        ("absent.safetensors --out bot.onnx", "there is no such file"),
        ("own.safetensors --out bot.onnx", "torch.onnx.export"),
        ("run/policy.safetensors --game beffababbo --out bot.onnx", "plays facestamp, not beffababbo"),
        ("run/policy.safetensors --out bot.pt", "--out must end in .onnx"),
        ("run/policy.safetensors --out nowhere/bot.onnx", "its folder does not exist"),
    ],
)
def test_what_cannot_be_exported_is_told_why_and_nothing_is_written(words, message, tmp_path, capsys):
    (tmp_path / "run").mkdir()
    write_policy(tmp_path / "run" / "policy.safetensors", ludogym.load_policy("learned-v1", "facestamp"))
    write_module_policy(tmp_path / "own.safetensors", SETUP, {"weight": WEIGHT}, [])
    with pytest.raises(SystemExit) as raised:
        cli.main(["export", *words.split()])
    assert raised.value.code == 2 and re.search(message, capsys.readouterr().err)
    assert not list(tmp_path.glob("bot.*"))
