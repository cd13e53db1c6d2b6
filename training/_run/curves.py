"""Learning curves: one run's `curve.png`, and the figure and the CSV file with which `ludogym plot` compares runs."""

import csv
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ludogym.arena._reports.exports import _no_formula
from ludogym.arena._stats.across_runs import FEWEST_RUNS, mean_interval
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.words import count_of
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.training._run.checkpoint import Checkpoint

EVALUATION = "eval/"  # The prefix of the metrics that are shares of the wins against a bot.
PAYOFF = "payoff/"  # The prefix of those that are mean payoffs.
COLUMNS = 3
MAX_PANELS = 24
# Runs that differ in only these settings are repetitions of one experiment.
_NO_DIFFERENCE = ("seed", "checkpoint_seconds", "eval_games", "eval_every", "keep_every", "device", "threads")


class Band(NamedTuple):
    """One metric of one line, summarised over its runs at each step."""

    steps: Array
    values: Array  # Runs by steps. A value is NaN where that run has none.
    low: Array | None  # The 95% confidence interval of the mean, or None if there are too few runs.
    high: Array | None


@dataclass
class Line:
    """A line in a figure: runs that differ only in their seeds."""

    name: str
    runs: list[Checkpoint] = field(default_factory=list)

    def has(self, metric: str) -> bool:
        return any(metric in point for run in self.runs for point in run.curve)

    def band(self, metric: str) -> Band:
        """Each run is evaluated at steps of its own, so all are interpolated over the steps that they all span."""
        curves = [curve for run in self.runs if len(curve := _series(run, metric))]
        steps = np.unique(np.concatenate([curve[:, 0] for curve in curves]))
        values = np.array([np.interp(steps, curve[:, 0], curve[:, 1], np.nan, np.nan) for curve in curves])
        shared = np.isfinite(values).all(0)
        if not shared.any():
            measured = np.isfinite(values).any(0)
            return Band(steps[measured], values[:, measured], None, None)
        steps = steps[shared]
        values = values[:, shared]
        if len(values) < FEWEST_RUNS:
            return Band(steps, values, None, None)
        _, low, high = mean_interval(values)
        if metric.startswith(EVALUATION):
            low, high = low.clip(0, 1), high.clip(0, 1)
        return Band(steps, values, low, high)


def group_runs(runs: Sequence[tuple[str, Checkpoint]]) -> list[Line]:
    """Sort named runs into lines. Each line takes the name of its first run.

    Two runs with the same settings and the same seed must differ in something that no file shows, such as their code,
    so they go into different lines.
    """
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


def draw_lines(lines: Sequence[Line], metrics: Sequence[str], kind: str, band: str = "interval") -> bytes:
    """Draw a figure with a panel for each table and metric.

    Args:
        lines: What to draw.
        metrics: The metrics' names. With none, the evaluations are drawn.
        kind: "png", "svg" or "pdf".
        band: "interval" shades the confidence interval of a line with enough runs, and "range" the lowest to the
            highest run.
    """
    panels: dict[tuple[str, str], list[int]] = {}
    for number, metric in _curves(lines, metrics):
        panels.setdefault((_title(lines[number].runs[0]), metric), []).append(number)
    if len(panels) > MAX_PANELS:
        raise LudogymError(f"these runs would fill {len(panels)} panels, not 1 to {MAX_PANELS}: choose with --metric")
    columns = min(len(panels), COLUMNS)
    rows = -(-len(panels) // COLUMNS)
    with _figure((5 * columns, 3.6 * rows), picture := io.BytesIO(), kind, 200) as figure:
        for place, ((title, metric), numbers) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, place)
            legend = [_draw_line(axes, lines[number], number, metric, band) for number in numbers]
            _label(axes, lines[numbers[0]].runs[0], metric)
            if metric.startswith((EVALUATION, PAYOFF)):
                title += f", against {printable(metric.partition('/')[2])}"
            axes.set_title(title, fontsize="medium")
            axes.legend(*zip(*legend, strict=True), fontsize="small")
    return picture.getvalue()


def lines_as_csv(lines: Sequence[Line], metrics: Sequence[str]) -> bytes:
    """The numbers behind `draw_lines`, with a row for each line, metric and step."""
    file = io.StringIO(newline="")
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["line", "game", "players", "metric", "steps", "runs", "mean", "low", "high", "min", "max"])
    for number, metric in _curves(lines, metrics):
        line = lines[number]
        plan = line.runs[0].plan
        about = [_no_formula(printable(line.name)), plan.game, plan.setup.num_players, _no_formula(printable(metric))]
        steps, values, low, high = line.band(metric)
        for index, column in enumerate(values.T):
            known = column[np.isfinite(column)]
            interval = ["", ""] if low is None or high is None else [float(low[index]), float(high[index])]
            figures = [float(known.mean()), *interval, float(known.min()), float(known.max())]
            writer.writerow([*about, int(steps[index]), len(known), *figures])
    return file.getvalue().encode()


def draw_run(run: Checkpoint) -> bytes:
    """One run's evaluations, as a PNG image."""
    with _figure((7, 4), picture := io.BytesIO(), "png", 100) as figure:
        axes = figure.subplots()
        for metric in (metrics := _evaluations(run)):
            axes.plot(*_series(run, metric).T, marker=".", label=f"against {printable(metric.partition('/')[2])}")
        _label(axes, run, metrics[0] if metrics else EVALUATION)
        axes.set_title(_title(run))
        axes.legend()
    return picture.getvalue()


def _curves(lines: Sequence[Line], metrics: Sequence[str]) -> list[tuple[int, str]]:
    """Each line's number with each of the chosen metrics that it has. By default those are its evaluations."""
    known = list(dict.fromkeys(name for line in lines for run in line.runs for point in run.curve for name in point))
    for metric in metrics:
        if metric not in known:
            raise LudogymError(f"no run has the metric {shown(metric)}; they have {printable(', '.join(known[1:]))}")
    curves = [
        (number, metric)
        for number, line in enumerate(lines)
        for metric in dict.fromkeys(metrics) or sorted({name for run in line.runs for name in _evaluations(run)})
        if line.has(metric)
    ]
    if not curves:
        raise LudogymError("these runs have not been evaluated yet: choose what to show with --metric")
    return curves


def _draw_line(axes: Any, line: Line, number: int, metric: str, band: str) -> tuple[Any, str]:
    """Draw a line's mean in its band, and return its handle and text for the legend."""
    steps, values, low, high = line.band(metric)
    colour = f"C{number}"
    style = ("-", "--", "-.")[number // 10 % 3]  # Matplotlib has ten colours.
    (handle,) = axes.plot(steps, np.nanmean(values, 0), style, color=colour, marker="." if len(steps) < 30 else "")
    if len(values) == 1:
        return handle, printable(line.name)
    shaded = "95% interval"
    if band == "range" or low is None:
        shaded = "range"
        low, high = np.nanmin(values, 0), np.nanmax(values, 0)
    axes.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)
    return handle, f"{printable(line.name)} (mean and {shaded} of {len(values)} seeds)"


@contextmanager
def _figure(size: tuple[float, float], picture: io.BytesIO, kind: str, dpi: int) -> Iterator[Any]:
    """Yield a new figure, and save it into `picture` when the block ends. Names are drawn as text, never as TeX."""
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
    """The steps and values of one metric, as two columns."""
    return np.array(sorted((point["steps"], point[metric]) for point in run.curve if metric in point))


def _evaluations(run: Checkpoint) -> list[str]:
    """The names of the metrics by which a run is judged: payoffs if the game has its own, or else win shares."""
    prefix = PAYOFF if run.plan.setup.spec.payoff else EVALUATION
    return sorted({name for point in run.curve for name in point if name.startswith(prefix)})


def _title(run: Checkpoint) -> str:
    return f"{run.plan.game}, {count_of(run.plan.setup.num_players, 'player')}"


def _experiment(run: Checkpoint) -> Any:
    """All that is stored about a run, apart from its seed and from how it was monitored."""
    plan = run.plan
    shapes = {name: weight.shape for name, weight in run.weights().items()}
    settings = {name: value for name, value in plan.config.to_dict().items() if name not in _NO_DIFFERENCE}
    workers = [entry.get("workers") for entry in run.training[-1:] if isinstance(entry, dict)]
    return plan.game, plan.options, plan.network, plan.reward, settings, shapes, workers
