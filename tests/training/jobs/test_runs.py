"""Whole runs, and what they leave in their folders."""

import json
import shlex
import shutil
import sys

import numpy as np
import pytest
from arena_bots import FAULTS, Faulty
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ludogym import LudogymError, cli, load_policy
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.training._jobs.train import train
from ludogym.training._run.checkpoint import Checkpoint

pytestmark = pytest.mark.slow


def weights(path):
    return b"".join(tensor.tobytes() for layer in load_policy(path).layers for tensor in layer)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def finished(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    train("facestamp", folder, steps=1536, seed=7, snapshot_steps=512, checkpoint_seconds=0, **tiny)
    return folder


@pytest.fixture
def used(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "used")


@pytest.mark.parametrize(("game", "chance"), [("facestamp", 0.5), ("beffababbo", 0.25)])
def test_a_short_run_clearly_beats_random(tiny, tmp_path, game, chance):
    settings = tiny | {"num_envs": 256, "rollout": 4096, "batch_size": 512, "eval_games": 240}
    result = train(game, tmp_path, steps=120_000, learning_rate=5e-3, **settings)
    assert result.against[0].name == "random" and result.against[0].low > chance + 0.15


def test_the_logs_and_the_curve_hold_every_checkpoint(finished):
    logs = EventAccumulator(str(finished / "tensorboard")).Reload()
    curve = Checkpoint.read(finished / "checkpoint.safetensors").curve
    for name in ("eval/greedy", "eval/expert", "train/value_loss", "time/steps_per_second"):
        assert [event.step for event in logs.Scalars(name)] == [512, 1024, 1536]
        assert [event.value for event in logs.Scalars(name)] == pytest.approx([point[name] for point in curve])
    with Image.open(finished / "curve.png") as picture:
        assert len(picture.getcolors(1 << 20)) > 10


def test_the_command_in_a_policy_makes_the_same_weights_and_another_seed_does_not(finished, tmp_path):
    policy = finished / "policy.safetensors"
    _, *words = shlex.split(load_policy(policy).training[-1]["command"])
    cli.main([*words, "--out", str(tmp_path / "same"), "--checkpoint-seconds", "1000"])
    cli.main([*words, "--out", str(tmp_path / "other"), "--checkpoint-seconds", "1000", "--seed", "8"])
    assert weights(tmp_path / "same" / policy.name) == weights(policy) != weights(tmp_path / "other" / policy.name)


@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
@pytest.mark.parametrize("name", ["learned-v1", "learned"])
def test_init_starts_from_exactly_that_policy(tiny, tmp_path, game, name):
    """With a rate of zero, it must also end there."""
    settings = {key: value for key, value in tiny.items() if key != "hidden"}
    result = train(game, tmp_path, init=name, steps=512, learning_rate=0, averaging=1, **settings)
    parent, child = load_policy(name, game), load_policy(result.policy)
    batch = Batch(parent.setup, 64)
    batch.deal(spread_seeds(0, 64))
    for _ in range(20):
        observations, masks, seeds = batch.look()
        for ours, theirs in zip(child.outputs(observations, masks), parent.outputs(observations, masks), strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-3)
        batch.play(parent.act(observations, masks, seeds))
        batch.deal(None, np.flatnonzero(batch.over()))
    assert child.training[:-1] == parent.training


@pytest.mark.parametrize(
    ("game", "options", "seats"),
    [
        ("facestamp", {"num_players": 3, "first_player": 2}, 3),
        ("beffababbo", {"num_players": 1, "gifts": 40}, 1),
        ("beffababbo", {"characters": ["Bunny", "Santa"], "thief_attack": False}, 2),
    ],
)
def test_game_options_hold_at_every_table_and_in_the_recorded_command(tiny, tmp_path, game, options, seats):
    result = train(game, tmp_path / "run", options=options, steps=512, **tiny)
    plan = Checkpoint.read(tmp_path / "run/checkpoint.safetensors").plan
    assert result.players == seats and {table.num_players for table in plan.tables} == {seats}
    _, *words = shlex.split(load_policy(result.policy).training[-1]["command"])
    cli.main([*words, "--out", str(tmp_path / "again")])
    assert weights(tmp_path / "again/policy.safetensors") == weights(result.policy)


def test_flags_override_a_toml_file(tiny_flags, tmp_path, capsys):
    (file := tmp_path / "run.toml").write_text("steps = 512\nseed = 1\ngae-lambda = 0.5\n[game]\nnum_players = 3\n")
    words = ["--config", str(file), "--seed", "2", "--max-turns", "50", "--out", str(tmp_path / "run"), "--json"]
    cli.main(["train", "facestamp", *tiny_flags, *words])
    result, plan = json.loads(capsys.readouterr().out), Checkpoint.read(tmp_path / "run/checkpoint.safetensors").plan
    assert (plan.config.seed, plan.config.gae_lambda, plan.options) == (2, 0.5, {"num_players": 3, "max_turns": 50})
    assert result["steps"] == 512 and [bot["name"] for bot in result["against"]] == ["random", "greedy", "expert"]


@pytest.mark.parametrize("file", ["", "policy.safetensors", "tensorboard"])
def test_a_used_out_is_refused_and_left_alone(used, refused, file):
    before = contents(used)
    message = refused("facestamp", "--out", used / file)
    assert "is in use" in message and ("--resume" in message) == (not file) and contents(used) == before


def test_unnamed_runs_take_new_folders_and_resume_the_last(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = (train("facestamp", steps=512, **tiny).policy for _ in range(2))
    assert (first, second) == ("runs/facestamp/policy.safetensors", "runs/facestamp-2/policy.safetensors")
    resumed = train("facestamp", resume=True, steps=1024)
    assert (resumed.policy, resumed.steps) == (second, 1024)


def test_a_run_that_is_still_going_cannot_be_resumed_by_another(tiny, tmp_path):
    def intrude(*_):
        with pytest.raises(LudogymError, match="still going"):
            train("facestamp", tmp_path, resume=True, steps=1024)

    assert train("facestamp", tmp_path, progress=intrude, steps=512, **tiny).steps == 512


def test_resuming_a_finished_run_writes_its_results_again(used, finished):
    (used / "policy.safetensors").unlink()
    (used / "curve.png").unlink()
    result = train("facestamp", used, resume=True)
    assert result.steps == 1536 and weights(result.policy) == weights(finished / "policy.safetensors")
    assert (used / "curve.png").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("beffababbo", "that run is of facestamp"),
        ("facestamp --players 3", "cannot change"),
        ("facestamp --seed 8", "that run has seed = 7"),
        ("facestamp --hidden 64", "that run has hidden"),
    ],
)
def test_a_resumed_run_cannot_become_another(used, refused, words, cause):
    before = contents(used)
    assert cause in refused(*words.split(), "--out", used, "--resume") and contents(used) == before


DAMAGE = {
    "adam.layers.0.own.exp_avg": lambda saved: saved.tensors.pop("adam.layers.0.own.exp_avg"),
    "snapshot.2.0.weight": lambda saved: saved.tensors.pop("snapshot.2.0.weight"),
    "finite": lambda saved: saved.tensors.update({"network.mean": saved.tensors["network.mean"] * np.nan}),
    "steps must be": lambda saved: setattr(saved, "steps", -1),
    "'score'": lambda saved: saved.pool[0].pop("score"),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_checkpoint_is_refused_and_left_alone(used, refused, cause, monkeypatch):
    DAMAGE[cause](saved := Checkpoint.read(file := used / "checkpoint.safetensors"))
    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "_checked", lambda *_: None)
        saved.write(file)
    before = contents(used)
    assert cause in refused("facestamp", "--out", used, "--resume", "--steps", 4096) and contents(used) == before


@pytest.mark.parametrize("cause", ["finite", "steps must be", "'score'"])
def test_a_checkpoint_that_could_not_be_read_never_replaces_a_good_one(used, cause):
    before = contents(used)
    DAMAGE[cause](saved := Checkpoint.read(file := used / "checkpoint.safetensors"))
    with pytest.raises(LudogymError, match=f"cannot write the checkpoint.*{cause}"):
        saved.write(file)
    assert contents(used) == before


class TestUsersBots:
    @pytest.fixture
    def play(self, tiny, tmp_path, monkeypatch):
        def play(bot, **settings):
            monkeypatch.setattr(sys.modules["arena_bots"], "bot", bot, raising=False)
            return train("facestamp", tmp_path, opponents=["arena_bots:bot"], **tiny | settings)

        return play

    @pytest.mark.parametrize("fault", FAULTS)
    def test_a_fault_in_training_names_the_bot_and_the_cause(self, play, fault):
        with pytest.raises(LudogymError, match=f"bot 'arena_bots:bot' .*{fault}") as caught:
            play(Faulty(FAULTS[fault], 5), steps=10**6, checkpoint_seconds=1000)
        assert "collect" in [entry.name for entry in caught.traceback]

    def test_a_fault_in_evaluation_loses_nothing_and_the_mended_bot_goes_on(self, play, tmp_path):
        with pytest.raises(LudogymError, match="oops"):
            play(Faulty(FAULTS["raised ZeroDivisionError: oops"], 0), steps=1024, self_play=1, checkpoint_seconds=0)
        assert load_policy(tmp_path / "policy.safetensors").training[-1]["steps"] == 512
        with pytest.raises(LudogymError, match="repeat its --opponents"):
            train("facestamp", tmp_path, resume=True)
        result = play(Faulty(None, 10**9), resume=True)
        assert result.steps == 1024 and result.against[-1].name == "arena_bots:bot"
