"""Real runs, killed and resumed."""

import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ludogym import load_policy
from ludogym.training._jobs.train import train
from ludogym.training._run.checkpoint import Checkpoint

pytestmark = pytest.mark.slow
STEPS = 10**7


def reported(log):
    return [int(steps) for steps in log.read_text().split()] if log.exists() else []


def test_a_run_goes_on_after_every_kind_of_death(launch, tiny_flags, tmp_path):
    """With a checkpoint after every update, nearly any moment falls in the saving of one."""
    folder, log = tmp_path / "run", tmp_path / "log"
    file = folder / "checkpoint.safetensors"
    words = ["facestamp", *tiny_flags, "--out", folder, "--steps", STEPS, "--checkpoint-seconds", 0]
    words += ["--snapshot-steps", 1024, "--snapshots", 64]

    def die_writing(number, *more):
        (child := launch("command", [*words, *more], log, number)).join()
        assert child.exitcode == -signal.SIGKILL

    def die_later(number, delay):
        before, child = len(reported(log)), launch("command", [*words, "--resume"], log)
        while len(reported(log)) == before:
            assert child.is_alive()
            time.sleep(0.01)
        time.sleep(delay)
        os.kill(child.pid, number)
        child.join()
        assert child.exitcode == (130 if number == signal.SIGINT else -number)

    def check():
        """No update that was reported is lost."""
        assert Checkpoint.read(file).steps >= max(reported(log), default=0)
        if (folder / "policy.safetensors").exists():
            assert load_policy(folder / "policy.safetensors").training[-1]["steps"] >= max(reported(log), default=0)

    die_writing(1)  # The very first checkpoint: the folder must still count as fresh.
    assert folder.exists() and not file.exists()
    die_writing(2)  # The first with any weights.
    assert Checkpoint.read(file).steps == 0
    for number in (3, 3, 4):  # The policy, the checkpoint with its evaluation, and the curve.
        die_writing(number, "--resume")
        check()
    for number, delay in [(signal.SIGKILL, 0), (signal.SIGINT, 0.02), (signal.SIGKILL, 0.3), (signal.SIGINT, 0.2)]:
        die_later(number, delay)
        check()

    end = Checkpoint.read(file)
    config, steps = end.plan.config, np.array([point["steps"] for point in end.curve])
    assert end.steps == reported(log)[-1] == 512 * end.updates
    assert end.tensors["adam.layers.0.own.step"] == 2 * end.updates
    snapshots = [f"step {number}" for number in range(1024, end.steps + 1, 1024)]
    assert [member["name"] for member in end.pool] == ["greedy", "expert", *snapshots]
    rates = np.interp(steps - 512, [0, STEPS], [config.learning_rate, config.final_learning_rate])
    assert [point["train/learning_rate"] for point in end.curve] == pytest.approx(rates, rel=1e-9)
    logged = [event.step for event in EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("eval/greedy")]
    assert logged == sorted(set(logged)) and logged[-1] == end.steps
    assert train("facestamp", folder, resume=True, steps=end.steps + 512).steps == end.steps + 512


@pytest.fixture(scope="module", params=[0, 1], ids=["plain", "lens"])
def before_and_after(request, make_learner, tmp_path_factory):
    """A learner's first deals, its checkpoint some updates later, and the learner that this file resumes."""
    learner = make_learner(snapshot_steps=1024, self_play=0.3, lens=request.param)
    deals = learner.league.batch.states["seed"].tolist()
    for _ in range(6):
        learner.update()
    learner.seconds = 12.5
    learner.checkpoint().write(file := tmp_path_factory.mktemp("saved") / "checkpoint")
    return deals, learner.checkpoint(), make_learner(Checkpoint.read(file))


def test_weights_optimiser_pool_and_schedule_come_back_exactly(before_and_after):
    _, saved, resumed = before_and_after
    again = resumed.checkpoint()
    assert (again.steps, again.seconds, again.updates, again.pool) == (3072, 12.5, 6, saved.pool)
    assert len(saved.pool) == 5 and any(member["score"] for member in saved.pool) and again.training == saved.training
    np.testing.assert_equal(again.tensors, saved.tensors)


def test_a_stored_checkpoint_of_version_1_opens_whole_and_goes_on(make_learner):
    saved = Checkpoint.read(Path(__file__).parents[2] / "fixtures/training/checkpoint-v1.safetensors")
    learner = make_learner(saved)
    assert [member["name"] for member in learner.checkpoint().pool] == ["greedy", "expert", "step 1024"]
    np.testing.assert_equal(learner.checkpoint().tensors, saved.tensors)
    learner.update()
    assert learner.checkpoint().steps == 1536


def test_the_first_games_are_not_replayed(before_and_after):
    deals, _, resumed = before_and_after
    assert len({*deals, *resumed.league.batch.states["seed"].tolist()}) == 2 * len(deals)
