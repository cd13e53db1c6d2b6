"""When the loop saves and stops, by a clock of the test's own."""

from types import SimpleNamespace

import pytest

from ludogym.training._run import loop


@pytest.fixture
def run(make_learner, monkeypatch):
    """Gives the reports of a run whose updates take a second each."""
    clock = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)
    monkeypatch.setattr(loop, "time", clock)

    def run(evaluation_seconds=0, stop_at=None, **settings):
        learner, reports = make_learner(**settings), []
        update = learner.update

        def slow_update():
            update()
            clock.now += 1

        def receive(report):
            reports.append(report)
            clock.now += evaluation_seconds if report.checkpoint else 0

        learner.update = slow_update
        loop.learn(learner, receive, lambda: learner.updates == stop_at)
        assert [report.last for report in reports] == [False] * (len(reports) - 1) + [True]
        return [report.checkpoint.updates for report in reports if report.checkpoint]

    return run


@pytest.mark.parametrize("evaluation_seconds", [0, 100])
def test_a_checkpoint_follows_each_interval_of_learning_however_slow_the_evaluation(run, evaluation_seconds):
    assert run(evaluation_seconds, steps=8 * 512, checkpoint_seconds=3) == [3, 6, 8]


def test_the_first_limit_ends_the_run(run):
    assert run(steps=10**6, minutes=4 / 60) == [4]
    assert run(steps=513, minutes=10) == [2]


def test_a_stop_ends_with_a_checkpoint(run):
    assert run(stop_at=2) == [2]
