"""Names, files and users' own bots."""

import hashlib
import pickle
from importlib.resources import files
from itertools import pairwise

import numpy as np
import pytest

import ludogym
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.setup import make_setup
from ludogym.policies._inference.network import NetworkPolicy
from ludogym.policies.files import write_policy

RELEASED = {
    "facestamp-learned-v1": "ce761ac57c791950845e4aec57b30bdb17f5648bb80e1ceef32d7b5b1f43e381",
    "beffababbo-learned-v1": "bb9bfbaa800e6e11a2a5e86e72b09af965ad95dbfc375eeb406322642af9693b",
    "facestamp-learned-v2": "200db499cc3b1dd0badf316cff34e889beac47ea06507e652d128d4f01230ba3",
    "beffababbo-learned-v2": "8aa6794d4882f845ba3ea80e25515687a9713b413a2dbab2455177589052e215",
    "facestamp-learned-v3": "26e075aecf95093218819bc0251dce253080b59a1ba07185b19a7094e721c0b3",
    "beffababbo-learned-v3": "bc07a1822dc486357b6452f81207306605880b76f738139c063bfc70d8ab3b64",
    "beffababbo-learned-v4": "30c5c4fc8b23e5c91570ee1e8c7d2d6188462be7799d6f98671d504959165bf8",
}
MOVES = {
    "facestamp-learned-v1": "cb54e868390e978d",
    "beffababbo-learned-v1": "d9f2709f8d7dae3a",
    "facestamp-learned-v2": "c36420c11ca06293",
    "beffababbo-learned-v2": "e37e50d81f355cf4",
    "facestamp-learned-v3": "79a62cd984580a7a",
    "beffababbo-learned-v3": "7c76ba21fc91fd57",
    "beffababbo-learned-v4": "d53dc8ac37ded88e",
}


def small_network(game="facestamp", hidden=(21, 5)):
    setup, random = make_setup(game), np.random.default_rng(0)
    widths = [setup.layout.size, *hidden, setup.num_actions + 1]
    layers = [
        (random.normal(0, 0.3, (outputs, inputs)).astype("f"), random.normal(0, 0.3, outputs).astype("f"))
        for inputs, outputs in pairwise(widths)
    ]
    return NetworkPolicy("small", setup, layers)


@pytest.mark.parametrize("name", RELEASED)
def test_a_numbered_name_keeps_its_weights_and_says_how_it_was_made(name):
    content = (files("ludogym.policies") / "weights" / f"{name}.safetensors").read_bytes()
    assert hashlib.sha256(content).hexdigest() == RELEASED[name] and len(content) <= 2_000_000
    game, _, number = name.partition("-")
    policy = ludogym.load_policy(number, game=game)
    assert policy.name == number and policy.training
    for run in policy.training:
        assert run["command"].startswith(f"ludogym train {game} ") and f"--seed {run['seed']}" in run["command"]
        assert run["steps"] > 0


@pytest.mark.parametrize(("game", "latest"), [("facestamp", "learned-v3"), ("beffababbo", "learned-v4")])
def test_the_bare_name_and_master_take_each_games_latest_weights(game, latest):
    assert ludogym.load_policy("learned", game).name == ludogym.load_policy("master", game).guide.name == latest


@pytest.mark.parametrize("name", RELEASED)
def test_a_numbered_name_keeps_its_moves(name):
    """So must the arithmetic, and the lens that the weights read."""
    game, _, number = name.partition("-")
    policy, digest = ludogym.load_policy(number, game=game), hashlib.sha256()
    batch = Batch([make_setup(game, num_players=players) for players in (2, 3, 4)], 48)
    batch.deal(spread_seeds(0, batch.size))
    for _ in range(300):
        batch.play(actions := policy.act(*batch.look()))
        batch.deal(None, np.flatnonzero(batch.over()))
        digest.update(actions.tobytes())
    assert digest.hexdigest()[:16] == MOVES[name]


def test_the_compiled_network_is_a_plain_perceptron():
    policy, random = small_network(), np.random.default_rng(1)
    seen = random.normal(size=(50, policy.setup.layout.size)) * (random.random((50, policy.setup.layout.size)) < 0.4)
    expected = seen
    for index, (weight, bias) in enumerate(policy.layers):
        expected = (np.maximum(expected, 0) if index else expected) @ weight.T + bias
    logits, values = policy.outputs(seen, np.ones((50, 47), bool))
    assert np.column_stack([logits, values]) == pytest.approx(expected, abs=1e-4)


def test_a_network_samples_its_probabilities_unless_it_is_deterministic(tmp_path):
    write_policy(path := tmp_path / "small.safetensors", small_network())
    game = ludogym.new_game("facestamp", seed=1)
    batch = np.tile(game.observation(), (20_000, 1)), np.tile(game.action_mask(), (20_000, 1)), np.arange(20_000)
    policy = ludogym.load_policy(path)
    chances = policy.evaluate(*batch[:2])[0][0]
    assert chances.max() < 0.9
    assert np.bincount(policy.act(*batch), minlength=47) / 20_000 == pytest.approx(chances, abs=0.012)
    assert set(ludogym.load_policy(path, deterministic=True).act(*batch)) == {chances.argmax()}


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("exprt", {}, "unknown bot 'exprt'; choose random, greedy, expert, search, learned, master"),
        ("learned-v99", {}, "unknown bot"),
        ("search:0", {}, "from 1 to 1,000,000"),
        ("search:many", {}, "N in search:N"),
        ("nowhere.safetensors", {}, "no such file"),
        ("no_such_module:Bot", {}, "ModuleNotFoundError"),
        ("math:pi", {}, "needs a method act"),
        (7, {}, "needs a method act"),
        ("learned-v1", {"deck": {"red wink": 20}}, "does not fit this deck.*ludogym train facestamp --deck"),
    ],
)
def test_a_bad_name_gets_its_cause(name, options, message):
    with pytest.raises(ludogym.LudogymError, match=message):
        ludogym.load_policy(name, game="facestamp", **options)


def test_a_file_for_another_game_is_refused(tmp_path):
    write_policy(path := tmp_path / "small.safetensors", small_network("beffababbo"))
    with pytest.raises(ludogym.LudogymError, match="plays beffababbo, not facestamp"):
        ludogym.load_policy(path, game="facestamp")


def test_a_pickle_is_never_opened(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    (path := tmp_path / "trap.safetensors").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(ludogym.LudogymError, match="safetensors"):
        ludogym.load_policy(path)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("attribute", ["Bot", "bot", "make"])
def test_a_users_bot_may_be_a_class_an_object_or_a_function(attribute, tmp_path, monkeypatch):
    source = (
        "class Bot:\n    def act(self, seen, masks, seeds): return masks.argmax(1)\nbot = Bot()\nmake = lambda: bot"
    )
    (tmp_path / "first_legal.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    game = ludogym.new_game("beffababbo", seed=0)
    assert ludogym.choose_action(f"first_legal:{attribute}", game) == game.legal_actions()[0]


def test_search_says_why_it_cannot_act_on_an_observation():
    game = ludogym.new_game("facestamp", seed=0)
    with pytest.raises(ludogym.LudogymError, match="choose_action"):
        ludogym.load_policy("search", game="facestamp").act([game.observation()], [game.action_mask()], [0])
