"""Learning curves: one run's `curve.png`, and the figure that compares several."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.words import count_of
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.training._run.checkpoint import Checkpoint

EVALUATION, PAYOFF = "eval/", "payoff/"
COLUMNS = 3
MAX_PANELS = 24
_NO_DIFFERENCE = ("seed", "checkpoint_seconds", "eval_games", "eval_every", "keep_every", "device", "threads")


@dataclass
class Line:
    """Runs that differ only in their seeds."""

    name: str
    runs: list[Checkpoint] = field(default_factory=list)

    def band(self, metric: str) -> tuple[Array, Array]:
        """The steps that all its runs span, and each run's value there. Runs evaluate at steps of their own."""
        curves = [curve for run in self.runs if len(curve := _series(run, metric))]
        steps = np.unique(np.concatenate([curve[:, 0] for curve in curves]))
        values = np.array([np.interp(steps, curve[:, 0], curve[:, 1], np.nan, np.nan) for curve in curves])
        shared = np.isfinite(values).all(0)
        return (steps[shared], values[:, shared]) if shared.any() else (steps, values)


def group_runs(runs: Sequence[tuple[str, Checkpoint]]) -> list[Line]:
    """Each line takes the name of its first run. Two runs of one seed differ in what no file shows, so they part."""
    lines: list[Line] = []
    for name, run in runs:
        fitting = (
            line
            for line in lines
            if _experiment(line.runs[0]) == _experiment(run)
            and all(other.plan.config.seed != run.plan.config.seed for other in line.runs)
        )
        if (line := next(fitting, None)) is None:
            lines.append(line := Line(name))
        line.runs.append(run)
    return lines


def draw_lines(lines: Sequence[Line], metrics: Sequence[str], kind: str) -> bytes:
    """A panel for each table and metric. Unless `metrics` names some, they are the evaluations."""
    known = list(dict.fromkeys(name for line in lines for run in line.runs for point in run.curve for name in point))
    for metric in metrics:
        if metric not in known:
            raise LudogymError(f"no run has the metric {shown(metric)}; they have {printable(', '.join(known[1:]))}")
    panels: dict[tuple[str, str], list[int]] = {}
    for number, line in enumerate(lines):
        for metric in metrics or sorted({name for run in line.runs for name in _evaluations(run)}):
            if any(len(_series(run, metric)) for run in line.runs):
                panels.setdefault((_title(line.runs[0]), metric), []).append(number)
    if not 1 <= len(panels) <= MAX_PANELS:
        raise LudogymError(f"these runs would fill {len(panels)} panels, not 1 to {MAX_PANELS}: choose with --metric")
    columns, rows = min(len(panels), COLUMNS), -(-len(panels) // COLUMNS)
    with _figure((5 * columns, 3.6 * rows), picture := io.BytesIO(), kind, 200) as figure:
        for place, ((title, metric), numbers) in enumerate(panels.items(), 1):
            axes, handles, labels = figure.add_subplot(rows, columns, place), [], []
            for number in numbers:
                steps, values = lines[number].band(metric)
                style = {"color": f"C{number}", "linestyle": ("-", "--", "-.")[number // 10 % 3]}
                handles += axes.plot(steps, np.nanmean(values, 0), marker="." if len(steps) < 30 else "", **style)
                labels.append(printable(lines[number].name))
                if len(values) > 1:
                    low, high = np.nanmin(values, 0), np.nanmax(values, 0)
                    axes.fill_between(steps, low, high, color=style["color"], alpha=0.2, linewidth=0)
                    labels[-1] += f" (mean and range of {len(values)} seeds)"
            _label(axes, lines[numbers[0]].runs[0], metric)
            if metric.startswith((EVALUATION, PAYOFF)):
                title += f", against {printable(metric.partition('/')[2])}"
            axes.set_title(title, fontsize="medium")
            axes.legend(handles, labels, fontsize="small")
    return picture.getvalue()


def draw_run(run: Checkpoint) -> bytes:
    with _figure((7, 4), picture := io.BytesIO(), "png", 100) as figure:
        axes = figure.subplots()
        for metric in (metrics := _evaluations(run)):
            axes.plot(*_series(run, metric).T, marker=".", label=f"against {printable(metric.partition('/')[2])}")
        _label(axes, run, metrics[0] if metrics else EVALUATION)
        axes.set_title(_title(run))
        axes.legend()
    return picture.getvalue()


@contextmanager
def _figure(size: tuple[float, float], picture: io.BytesIO, kind: str, dpi: int) -> Iterator[Any]:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A name may be in a script that the font lacks.
        yield (figure := Figure(size, layout="constrained"))
        figure.savefig(picture, format=kind, dpi=dpi)


def _label(axes: Any, run: Checkpoint, metric: str) -> None:
    from matplotlib.ticker import EngFormatter, PercentFormatter

    axes.set(xlabel="steps", ylabel="mean payoff" if metric.startswith(PAYOFF) else printable(metric))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.3)
    if metric.startswith(EVALUATION):
        axes.axhline(1 / len(run.plan.setup.sides), color="grey", linestyle=":", label="chance")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_ylabel("share of the wins")


def _series(run: Checkpoint, metric: str) -> Array:
    return np.array(sorted((point["steps"], point[metric]) for point in run.curve if metric in point))


def _evaluations(run: Checkpoint) -> list[str]:
    prefix = PAYOFF if run.plan.setup.spec.payoff else EVALUATION
    return sorted({name for point in run.curve for name in point if name.startswith(prefix)})


def _title(run: Checkpoint) -> str:
    return f"{run.plan.game}, {count_of(run.plan.setup.num_players, 'player')}"


def _experiment(run: Checkpoint) -> Any:
    """All that is stored of a run but its seed and how it was watched."""
    plan, shapes = run.plan, {name: weight.shape for name, weight in run.weights().items()}
    settings = {name: value for name, value in plan.config.to_dict().items() if name not in _NO_DIFFERENCE}
    workers = [entry.get("workers") for entry in run.training[-1:] if isinstance(entry, dict)]
    return plan.game, plan.options, plan.network, plan.reward, settings, shapes, workers
