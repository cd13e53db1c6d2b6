"""The training loop, apart from where its results go."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from ludogym.training.checkpoint import Checkpoint
from ludogym.training.learner import Learner


@dataclass(frozen=True)
class Report:
    steps: int
    progress: float
    checkpoint: Checkpoint | None = None
    metrics: dict[str, float] = field(default_factory=dict)


def learn(learner: Learner, report: Callable[[Report], None], stop_asked: Callable[[], bool]) -> None:
    """Update until a limit is reached or a stop is asked for. The last report always has a checkpoint."""
    began, saved = time.perf_counter() - learner.seconds, learner.seconds
    while True:
        learner.update()
        learner.seconds = time.perf_counter() - began
        last = learner.progress >= 1 or stop_asked()
        if last or learner.seconds - saved >= learner.config.checkpoint_seconds:
            saved = learner.seconds
            report(Report(learner.steps, learner.progress, learner.checkpoint(), learner.metrics()))
        else:
            report(Report(learner.steps, learner.progress))
        if last:
            return
