"""Training configurations, policies and saved games: resaved, past a limit, or impossible."""

import json

import numpy as np
import pytest
from files.mutants import nested
from files.samples import CONFIG, join_tensors, split_tensors, write_small_policy
from support.rules.tables import BEFFABABBO

from ludogym.envs.authoring.table import NO_CARD
from ludogym.envs.beffababbo.state import DECK, Phase
from ludogym.envs.errors import LudogymError
from ludogym.envs.game import Game, new_game
from ludogym.policies import files
from ludogym.training._settings.config_file import read_config


@pytest.fixture
def config(tmp_path):
    def config(text, encoding="utf-8"):
        (tmp_path / "run.toml").write_bytes(text.encode(encoding))
        return read_config(tmp_path / "run.toml")

    return config


def test_a_configuration_gives_settings_and_options(config, tmp_path):
    settings, options = config('Learning-Rate = 1e-3\ndevice = "CPU"\n[Game]\nplayers = 3\ndeck = "decks/a.csv"')
    assert settings == {"learning_rate": 0.001, "device": "cpu"}
    assert options == {"num_players": 3, "deck": tmp_path / "decks" / "a.csv"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_configuration_from_windows_reads_the_same(config, encoding):
    assert config(f"# Però\n{CONFIG}".replace("\n", "\r\n"), encoding) == config(CONFIG)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2", "line 2: version 2 is unknown"),
        ("stepz = 5", "line 2: unknown setting 'stepz'. Did you mean 'steps'?"),
        ("players = 3", "Game options go under [game]"),
        ('steps = "many"', "line 2: steps must be a whole number"),
        ("hidden = [64, 0]", "line 2: each of hidden"),
        ("num-envs = 1\nnum_envs = 2", "twice, as 'num-envs' and 'num_envs'"),
        ("share_weights = True", "line 2: 'share_weights = True' is not valid TOML: write true or false in lower"),
        ("device = \u201ccpu\u201d", "straight quotes"),
        ("device = cpu", "put text in quotes"),
        ("entropy = 0,01", "write a number as 0.5"),
        ("steps: 5", "write name = value"),
        ('init = "C:\\Users\\me.safetensors"', "write / for each"),
        pytest.param("a." * 20_000 + "a = 1", "line 2 has more than 200 dots", id="dots"),
        pytest.param("a = " + "[" * 20_000, "nested too deeply", id="deep"),
        pytest.param("[game]\ncharacters = [0x" + "f" * 5000 + "]", "64 bits", id="huge-number"),
        pytest.param("#" * 100_000, "the limit is 100,000", id="large"),
    ],
)
def test_a_bad_configuration_is_told_with_its_line_and_cause(config, text, message):
    with pytest.raises(LudogymError, match=r"run\.toml: ") as error:
        config(f"seed = 1\n{text}")
    assert message in str(error.value)


@pytest.fixture
def policy(tmp_path):
    return write_small_policy(tmp_path / "small.safetensors", "facestamp")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_HEADER", "MAX_TENSORS"])
def test_a_policy_past_a_limit_is_refused(policy, monkeypatch, limit):
    monkeypatch.setattr(files, limit, 3)
    with pytest.raises(LudogymError, match=r"the limit is 3$"):
        files.read_policy(policy)


def test_a_tensor_that_numpy_cannot_hold_is_refused(policy):
    header, description, data = split_tensors(policy.read_bytes())
    header["odd"] = {"dtype": "F32", "shape": [0] * 70, "data_offsets": [len(data)] * 2}
    policy.write_bytes(join_tensors(header, description, data))
    with pytest.raises(LudogymError, match="'odd' must be a float32 number, vector or matrix"):
        files.read_policy(policy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lens": 3}, "facestamp has no lens 3"),
        ({"lens": 2}, "layers.0.weight"),
        ({"lens": None}, "facestamp has no lens None"),
        ({"type": "relu-mlp"}, "layers.0.weight"),
    ],
)
def test_a_policy_must_name_the_lens_that_its_weights_fit(tmp_path, change, message):
    policy = write_small_policy(tmp_path / "small.safetensors", "facestamp", lens=1)
    header, description, data = split_tensors(policy.read_bytes())
    description["architecture"] |= change
    policy.write_bytes(join_tensors(header, description, data))
    with pytest.raises(LudogymError, match=message):
        files.read_policy(policy)


def test_finite_weights_that_could_overflow_are_refused(policy):
    header, description, data = split_tensors(policy.read_bytes())
    policy.write_bytes(join_tensors(header, description, (np.frombuffer(data, np.float32) * 1e20).tobytes()))
    with pytest.raises(LudogymError, match="could overflow"):
        files.read_policy(policy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2 is unknown"),
        ({"game": nested(40)}, "nested too deeply"),
        ({"note": " " * (1 << 20)}, "too large"),
        ({"options": {"deck": "deck.csv"}}, "must map card names to counts"),
    ],
    ids=["version", "deep", "large", "names-a-file"],
)
def test_a_saved_game_past_a_limit_is_refused(change, message):
    with pytest.raises(LudogymError, match=message):
        Game.from_json(json.dumps(json.loads(new_game("facestamp", 0).to_json()) | change))


@pytest.mark.parametrize("name", ["facestamp", "beffababbo"])
def test_a_finished_game_must_name_its_true_winners(name):
    game = new_game(name, 0)
    while not game.is_over:
        game.step(game.legal_actions()[0])
    assert Game.from_json(game.to_json()).outcome() == game.outcome()
    game.state.winners = 1 if game.state.winners != 1 else 2
    with pytest.raises(LudogymError, match="the winners are wrong"):
        Game.from_json(game.to_json())


def test_an_attack_with_no_target_is_refused():
    """The thief could be played, and the game would then have no move."""
    game = next(game for game in BEFFABABBO[0].positions(1) if game.state.phase == Phase.ATTACK).clone()
    state = game.state
    np.add.at(state.cards[DECK], state.parcel[state.parcel != NO_CARD], 1)
    state.parcel[:], state.num_cards[DECK] = NO_CARD, state.cards[DECK].sum()
    with pytest.raises(LudogymError, match="no attack is possible"):
        Game.from_json(game.to_json())
