"""A tournament's result as a spreadsheet and as a chart."""

import csv
import io
import warnings
from pathlib import Path

import numpy as np

from ludogym.arena.records import FilePath
from ludogym.arena.text import heading
from ludogym.arena.tournament import TournamentResult
from ludogym.envs._io.outputs import check_output
from ludogym.envs._io.writing import write_atomically
from ludogym.envs.errors import LudogymError, shown

CHART_TYPES = ("png", "svg", "pdf")
_LABEL = 32  # Characters of a name that a chart has room for.


def chart_type(path: FilePath) -> str:
    if (suffix := Path(path).suffix.lower().removeprefix(".")) not in CHART_TYPES:
        raise LudogymError(f"a chart's name must end in .{', .'.join(CHART_TYPES)}, unlike {shown(str(path))}")
    return suffix


def write_csv(result: TournamentResult, path: FilePath) -> None:
    """A row a bot, best first: its rating, then its row of the cross-table."""
    check_output(path)
    order = result.best_first()
    with io.StringIO(newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        versus = [f"v {result.bots[index].name}" for index in order]
        writer.writerow(["name", "rating", "low", "high", "win_share", "games", *versus])
        for index in order:
            bot, cells = result.bots[index], [result.cross_table[index][other] for other in order]
            ratings = [round(value, 1) + 0.0 for value in (bot.rating, bot.low, bot.high)]
            shares = [round(cell.share, 6) if cell else "" for cell in cells]
            writer.writerow([_no_formula(bot.name), *ratings, round(bot.win_share, 6), bot.games, *shares])
        write_atomically(path, file.getvalue().encode())


def write_chart(result: TournamentResult, path: FilePath) -> None:
    """The ratings with their intervals, beside the cross-table."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    check_output(path)
    suffix, order = chart_type(path), result.best_first()
    bots, places = [result.bots[index] for index in order], range(len(order))
    cells = [[result.cross_table[one][other] for other in order] for one in order]
    shares = np.array([[cell.share if cell else np.nan for cell in row] for row in cells])
    side, image = 0.45 * len(order), io.BytesIO()
    with rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A name may be in a script that the font lacks.
        figure = Figure((7.5 + side, 1.6 + side), dpi=120, layout="constrained")
        figure.suptitle(heading(result))
        ratings, cross = figure.subplots(1, 2, sharey=True, width_ratios=[4, max(side, 2.2)])
        reaches = [[bot.rating - bot.low for bot in bots], [bot.high - bot.rating for bot in bots]]
        ratings.errorbar([bot.rating for bot in bots], places, xerr=reaches, fmt="o", markersize=4, capsize=4)
        ratings.set_yticks(places, [f"{place + 1}. {_short(bots[place].name)}" for place in places])
        ratings.set_xlabel("Rating, with its 95% interval")
        ratings.grid(alpha=0.3)
        cross.imshow(shares, cmap="RdBu", vmin=-0.4, vmax=1.4, aspect="auto")  # Pale enough for black figures.
        cross.set_xticks(places, [str(place + 1) for place in places])
        cross.set_xlabel("Row against column, % of wins")
        for row, column in np.argwhere(np.isfinite(shares)):
            cross.text(column, row, f"{100 * shares[row, column]:.0f}", ha="center", va="center")
        figure.savefig(image, format=suffix)
    write_atomically(path, image.getvalue())


def _no_formula(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula; the apostrophe marks it as text."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def _short(name: str) -> str:
    return name if len(name) <= _LABEL else f"{name[: _LABEL // 2 - 1]}…{name[-_LABEL // 2 :]}"
