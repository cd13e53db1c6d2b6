"""The training loop: it updates a learner until a limit is reached, and sends a `Report` after each update."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from numba.core import event

from ludogym.envs._bots.language import ServerError
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._settings.config import passes

if TYPE_CHECKING:
    from ludogym.training._run.learner import Learner


@dataclass(frozen=True)
class Report:
    """What `train`'s callback gets after each update.

    Attributes:
        steps: The learner's decisions so far.
        progress: How near the run is to its end, from 0 to 1.
        checkpoint: The run's state if this update was saved, else None. Its `policy()` is a bot.
        metrics: The metrics by name, such as "train/value_loss". "eval/BOT" is there if this update was evaluated.
        last: Whether the run ends here.
        due: Whether `keep_every` or `eval_every` asked for this checkpoint.
    """

    steps: int
    progress: float
    checkpoint: Checkpoint | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    last: bool = False
    due: bool = False


Learn = Callable[[Callable[[Report], None], Callable[[], bool]], None]  # `learn`, here or on a cluster.


class _Clock(event.Listener):
    """The run's clock. It stands still while numba compiles, which could use up most of a first run's `minutes`."""

    def __init__(self, seconds: float) -> None:
        self.zero = time.perf_counter() - seconds
        self.paused = 0.0  # When the outermost compilation began.
        self.depth = 0  # Compilations nest.

    def read(self) -> float:
        return time.perf_counter() - self.zero

    def on_start(self, _: Any) -> None:
        if not self.depth:
            self.paused = time.perf_counter()
        self.depth += 1

    def on_end(self, _: Any) -> None:
        self.depth -= 1
        if not self.depth:
            self.zero += time.perf_counter() - self.paused


def learn(learner: "Learner", report: Callable[[Report], None], stop_asked: Callable[[], bool]) -> None:
    """Update until a limit is reached or a stop is asked for. The last report always has a checkpoint.

    Of several workers, the first keeps the time, hears of a stop and reports.
    """
    config = learner.config
    leads = learner.rank == 0
    first_steps = learner.steps
    saved = time.perf_counter()
    clock = _Clock(learner.seconds)

    def send(last: bool, due: bool) -> None:
        nonlocal saved
        saving = last or due or time.perf_counter() - saved >= config.checkpoint_seconds
        checkpoint = learner.checkpoint() if saving else None
        report(Report(learner.steps, learner.progress, checkpoint, learner.metrics(), last, due))
        if saving:
            saved = time.perf_counter()  # After the report: a slow evaluation would otherwise follow every update.

    with closing(learner), event.install_listener("numba:compile", clock):
        last = False
        while not last:
            before = learner.steps
            try:
                learner.update()
            except ServerError:  # Its calls cost money, so what they have taught is saved.
                if leads and before > first_steps:
                    send(False, True)
                raise
            learner.seconds, stop = learner.agree(clock.read(), leads and stop_asked())
            last = learner.progress >= 1 or stop
            if leads:
                send(last, any(passes(before, learner.steps, each) for each in (config.keep_every, config.eval_every)))
            if learner.hooks.lockstep and not last:
                _, last = learner.agree(learner.seconds, leads and stop_asked())
                if last and leads:
                    send(last, False)
