"""What a run says while it goes on, and in its result."""

import hashlib
import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from torch import nn

import ludogym
from ludogym import TrainConfig, cli, load_policy, train
from ludogym.envs.registry import GAMES, Entry
from ludogym.training._run.checkpoint import Checkpoint

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("undrawn")]


def test_a_log_file_gets_a_line_for_each_checkpoint_and_the_json_says_what_made_it(tiny_flags, tmp_path, capsys):
    flags = f"--steps 1536 --checkpoint-seconds 0 --seed 4 --opponents mine=learned-v2 --json --out {tmp_path}"
    cli.main(["train", "facestamp", *tiny_flags, *flags.split()])
    printed = capsys.readouterr()
    assert [line.split(": ")[1].split()[0] for line in printed.err.splitlines()] == ["512", "1,024", "1,536"]
    result = json.loads(printed.out)
    made_from = result["provenance"]
    assert (made_from["version"], made_from["seed"]) == (ludogym.__version__, 4)
    hashes = {bot["name"]: bot["sha256"] for bot in made_from["bots"]}
    assert hashes["policy.safetensors"] == {
        "policy.safetensors": hashlib.sha256(Path(result["policy"]).read_bytes()).hexdigest()
    }
    assert list(hashes["mine"]) == ["facestamp-learned-v2.safetensors"] and hashes["expert"] == {}


def test_scores_are_found_by_name_and_by_position(tiny, tmp_path):
    result = train("facestamp", tmp_path, steps=512, **tiny)
    assert result.against["greedy"] is result.against[1]


def test_the_pools_metric_is_a_plain_mean_from_the_first_update(tiny, tmp_path):
    reports = []
    settings = tiny | {"opponents": ["expert"], "self_play": 0, "num_players": 2, "rollout": 2048}
    train("facestamp", tmp_path, steps=2048, callback=reports.append, **settings)
    assert reports[0].metrics["pool/expert"] < -0.85  # An untrained policy plays as `random` does.


@pytest.mark.parametrize(("first", "final"), [("learning_rate", "final_learning_rate"), ("entropy", "final_entropy")])
def test_a_default_schedule_never_climbs(first, final):
    assert getattr(TrainConfig(**{first: 1e-5}), final) == 1e-5
    assert getattr(TrainConfig(**{first: 1e-5, final: 1e-3}), final) == 1e-3


def test_init_learned_takes_the_latest_network_that_fits_and_says_which(tiny, tmp_path):
    settings = {name: value for name, value in tiny.items() if name != "hidden"}
    with pytest.warns(UserWarning, match="starting from learned-v2"):
        result = train("facestamp", tmp_path, init="learned", lens=1, steps=512, **settings)
    assert load_policy(result.policy).training[:-1] == load_policy("learned-v2", "facestamp").training


def test_the_recorded_command_replays_a_third_games_list_option(tiny, tmp_path, monkeypatch):
    monkeypatch.setitem(GAMES, "misere", Entry("misere", "example/Misere-v0", "arena_games:MISERE"))
    result = train("misere", tmp_path / "first", steps=512, blinds=[1, 2], **tiny)
    (entry,) = load_policy(result.policy).training
    cli.main([*shlex.split(entry["command"])[1:], "--out", str(tmp_path / "again")])
    again = load_policy(tmp_path / "again" / "policy.safetensors")
    assert again.training[0]["options"] == {"blinds": [1, 2]}
    np.testing.assert_equal(again.layers, load_policy(result.policy).layers)


def test_imitation_trains_a_users_network_in_training_mode_for_every_epoch(tiny, tmp_path):
    from own_parts import network

    settings = {name: value for name, value in tiny.items() if name != "hidden"} | {"epochs": 3}
    train("facestamp", tmp_path, network=network, steps=512, imitation_steps=512, **settings)
    tensors = Checkpoint.read(tmp_path / "checkpoint.safetensors").tensors
    assert tensors["average.body.2.num_batches_tracked"] == 3 * 2


def test_a_network_of_thousands_of_tensors_is_resumed(tiny, tmp_path):
    class Many(nn.Module):
        def __init__(self, setup):
            super().__init__()
            self.head = nn.Linear(setup.layout.size, setup.num_actions + 1)
            for number in range(1500):
                self.register_buffer(f"buffer{number}", self.head.bias.detach()[:1].clone())

        def forward(self, observations):
            out = self.head(observations)
            return out[:, :-1], out[:, -1]

    settings = {name: value for name, value in tiny.items() if name != "hidden"} | {"max_turns": 4}
    train("facestamp", tmp_path, network=Many, steps=2560, snapshot_steps=512, **settings)
    assert len(Checkpoint.read(tmp_path / "checkpoint.safetensors").tensors) > 10_000
    assert train("facestamp", tmp_path, True, network=Many, steps=3072).steps == 3072
