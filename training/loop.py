"""The training loop, apart from where its results go."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ludogym.training.checkpoint import Checkpoint

if TYPE_CHECKING:
    from ludogym.training.learner import Learner


@dataclass(frozen=True)
class Report:
    steps: int
    progress: float
    checkpoint: Checkpoint | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    last: bool = False
    due: bool = False


Learn = Callable[[Callable[[Report], None], Callable[[], bool]], None]  # `learn`, here or on a cluster.


def learn(learner: "Learner", report: Callable[[Report], None], stop_asked: Callable[[], bool]) -> None:
    """Update until a limit is reached or a stop is asked for. The last report always has a checkpoint.

    Of several workers, the first keeps the time, hears of a stop and reports.
    """
    saved, leads = time.perf_counter(), learner.rank == 0
    began = saved - learner.seconds
    while True:
        learner.update()
        learner.seconds, stop = learner.agree(time.perf_counter() - began, leads and stop_asked())
        last = learner.progress >= 1 or stop
        if leads and (last or time.perf_counter() - saved >= learner.config.checkpoint_seconds):
            report(Report(learner.steps, learner.progress, learner.checkpoint(), learner.metrics(), last))
            saved = time.perf_counter()  # After the report: a slow evaluation would otherwise follow every update.
        elif leads:
            report(Report(learner.steps, learner.progress))
        if last:
            return
