"""The checkpointer: it turns the loop's reports into files, evaluations, calls of the callback and progress lines."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from ludogym.arena._contests.match import Score, match
from ludogym.arena._stats.text import percent, signed
from ludogym.envs._io.text_files import shown_path
from ludogym.envs.batch import spread_seeds
from ludogym.envs.errors import LudogymError, printable
from ludogym.policies._forms import MAX_LABEL, Labelled
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._run.curves import EVALUATION, PAYOFF
from ludogym.training._run.folder import RunFolder
from ludogym.training._run.loop import Report
from ludogym.training._settings.config import passes
from ludogym.training._settings.hooks import blaming

EVALUATION_STREAM = 0xE7A1
MAX_CURVE_POINTS = 2000  # They lie in the checkpoint's header, which has a limit. TensorBoard keeps them all.
DRAWING_SECONDS = 30  # At least, between two drawings of the curve: each takes as long as an update.

_log = logging.getLogger("ludogym.training")


def evaluate_against(checkpoint: Checkpoint, bots: Mapping[str, Any], games: int, final: bool = False) -> list[Score]:
    """The policy against copies of each bot, by name."""
    plan = checkpoint.plan
    policy = checkpoint.policy()
    seed = int(spread_seeds(plan.config.seed, 1, EVALUATION_STREAM, final)[0])
    scores = []
    for name, bot in bots.items():
        others = [bot if isinstance(bot, str) else Labelled(name[-MAX_LABEL:], bot)] * (plan.setup.num_players - 1)
        result = match(plan.game, [policy, *others], games, seed, game_options=plan.options)
        scores.append(replace(result.bots[0], name=name))
    return scores


class Checkpointer:
    """Receives the loop's reports, and keeps the run's folder up to date.

    Attributes:
        latest: The last checkpoint that was saved.
        stopped: Whether the callback has ended the run.
        fault: The callback's exception, which is held here until the run has stopped and is saved.
    """

    def __init__(
        self,
        folder: RunFolder,
        start: Checkpoint,
        opponents: Mapping[str, Any],
        callback: Callable[[Report], Any] | None,
        progress: Callable[[float, float, str], None] | None,
    ) -> None:
        self.folder = folder
        self.latest = start
        self.opponents = opponents
        self.callback = callback
        self.progress = progress
        self.note = ""  # The last evaluation, in words.
        self.stopped = False
        self.drawn = time.perf_counter()  # When the learning curve was last drawn.
        self.fault: LudogymError | None = None

    def receive(self, report: Report) -> None:
        if checkpoint := report.checkpoint:
            checkpoint.network = self.latest.network
            report = replace(report, metrics=report.metrics | self._save(checkpoint, report))
            _log.info(f"{report.progress:4.0%} after {checkpoint.seconds:,.0f} s: {report.steps:,} steps{self.note}")
        if self.callback and not self.stopped:
            try:
                with blaming("callback"):
                    answer = self.callback(report)
                self.stopped = isinstance(answer, bool | np.bool_) and not answer
            except LudogymError as error:
                self.stopped = True
                self.fault = error
        if self.progress:
            self.progress(report.progress, 1.0, f"{report.steps:,} steps{self.note}")

    def _save(self, checkpoint: Checkpoint, report: Report) -> dict[str, float]:
        """Write the files, and evaluate the policy if that is due. Returns the evaluation's metrics."""
        folder = self.folder
        config = checkpoint.plan.config
        before = self.latest.steps
        steps = report.steps
        checkpoint.curve = [point for point in self.latest.curve if point["steps"] <= steps]
        if passes(before, steps, config.keep_every):
            folder.keep(checkpoint)  # First, since a resumed run would not come back for it.
        with _unless_held(report.last):
            folder.save(checkpoint)  # Before the evaluation, in which a user's bot may fail.
        curve = list(checkpoint.curve)
        point = curve.pop() if curve and curve[-1]["steps"] == steps else {}  # A stop repeats the last report.
        news = {} if point else dict(report.metrics)
        is_due = report.last or config.eval_every is None or passes(before, steps, config.eval_every)
        if is_due and not any(name.startswith(EVALUATION) for name in point):
            news |= self._evaluate(checkpoint)
        point = {"steps": steps, **point, **news}
        checkpoint.curve = [*curve[:: 1 if len(curve) < MAX_CURVE_POINTS else 2], point]
        with _unless_held(report.last):
            checkpoint.write(folder.checkpoint_file)
        if report.last or time.perf_counter() - self.drawn >= DRAWING_SECONDS:
            draw_if_possible(folder, checkpoint)
            self.drawn = time.perf_counter()
        folder.log({"steps": steps, **news})
        self.latest = checkpoint
        return {name: value for name, value in point.items() if name.startswith((EVALUATION, PAYOFF))}

    def _evaluate(self, checkpoint: Checkpoint) -> dict[str, float]:
        scores = evaluate_against(checkpoint, self.opponents, checkpoint.plan.config.eval_games)
        payoffs = {PAYOFF + bot.name: bot.payoff for bot in scores if bot.payoff is not None}
        last = scores[-1]
        figure = percent(last.win_share) if last.payoff is None else f"payoff {signed(last.payoff)}"
        self.note = f", {figure} against {printable(last.name)}"
        return {EVALUATION + bot.name: bot.win_share for bot in scores} | payoffs


def draw_if_possible(folder: RunFolder, checkpoint: Checkpoint) -> None:
    try:
        folder.draw_curve(checkpoint)
    except OSError as error:
        _warn_unwritten(error)


@contextmanager
def _unless_held(last: bool) -> Iterator[None]:
    """Windows replaces no file that another program has open. The next checkpoint will try again."""
    try:
        yield
    except PermissionError as error:
        if last:
            raise
        _warn_unwritten(error)


def _warn_unwritten(error: OSError) -> None:
    warnings.warn(f"cannot write {shown_path(error.filename)}: {error.strerror}; training goes on", stacklevel=2)
