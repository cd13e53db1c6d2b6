"""Workers in a real process group, and the mailbox between them and the driver. Neither needs Ray."""

import numpy as np
import pytest

from ludogym import LudogymError
from ludogym.training._ray.mailbox import RETRIES, Mail, Mailbox
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._settings.config import TrainConfig
from ludogym.training._settings.plan import Plan


@pytest.fixture
def together(launch, tiny, tmp_path):
    """Gives each worker's last checkpoint."""

    def run(workers, stop_after=None, **settings):
        plan = Plan.make("facestamp", {}, TrainConfig(**tiny | settings))
        for child in [launch("worker", plan, tmp_path, rank, workers, stop_after) for rank in range(workers)]:
            child.join(600)
            assert child.exitcode == 0
        return [Checkpoint.read(tmp_path / f"end-{rank}") for rank in range(workers)]

    return run


@pytest.mark.slow
def test_workers_play_their_own_games_and_agree_on_all_else(together, tmp_path):
    first, second = together(2, stop_after=8, minutes=1000, snapshots=2, snapshot_steps=1024, self_play=0.2)
    assert (first.steps, first.seconds, first.pool) == (8 * 2 * 512, second.seconds, second.pool)
    np.testing.assert_equal(first.tensors, second.tensors)
    assert len({*np.load(tmp_path / "deals-0.npy"), *np.load(tmp_path / "deals-1.npy")}) == 2 * 32


@pytest.mark.slow
def test_workers_of_another_algorithm_agree_on_every_network(together):
    first, second = together(2, steps=4096, algorithm="dmc", critic="state")
    for prefix in ("network", "critic", "average"):
        np.testing.assert_equal(first.weights(prefix), second.weights(prefix))


@pytest.mark.slow
def test_one_worker_learns_exactly_what_a_local_run_does(together, make_learner):
    (alone,), local = together(1, steps=2048), make_learner(steps=2048)
    for _ in range(4):
        local.update()
    np.testing.assert_equal(alone.tensors, local.checkpoint().tensors)


def test_a_slow_driver_gets_the_newest_checkpoint_and_a_restart_begins_there():
    mailbox = Mailbox("parcel")
    for report, has_checkpoint in [(b"1", True), (b"2", False), (b"3", True), (b"4", False), (b"5", False)]:
        mailbox.post(report, has_checkpoint, False)
    assert mailbox.collect(False) == Mail(b"3", b"5") and mailbox.collect(False) == Mail()
    assert mailbox.starting_point() == ("parcel", b"3")


def test_due_reports_all_arrive_in_order_and_count_until_the_driver_is_back():
    mailbox = Mailbox(None)
    posts = [(b"1", True, False), (b"2", False, True), (b"3", True, True), (b"4", True, False), (b"5", True, False)]
    for report, has_checkpoint, due in posts:
        mailbox.post(report, has_checkpoint, False, due=due)
    assert mailbox.collect(False).reports() == [b"1", b"2", b"3", b"5"] and mailbox.backlog() == 3
    assert mailbox.collect(True).reports() == [] and mailbox.backlog() == 0 and mailbox.stop_asked()


def test_nothing_displaces_the_last_checkpoint():
    mailbox = Mailbox(None)
    mailbox.post(b"last", True, True)
    mailbox.post(b"from a restarted worker", True, True)
    mailbox.fail(LudogymError("too late"))
    assert mailbox.collect(False) == Mail(b"last")


def test_only_deaths_with_no_checkpoint_between_them_end_the_run():
    mailbox = Mailbox(None)
    for _ in range(3):
        mailbox.post(b"saved", True, False)
        for _ in range(RETRIES + 1):
            mailbox.begin_attempt()
        assert mailbox.collect(False).fault is None
    mailbox.note_trouble("MemoryError")
    mailbox.note_trouble("RuntimeError: a peer has gone")
    mailbox.begin_attempt()
    assert "without a checkpoint: MemoryError" in str(mailbox.collect(False).fault)
