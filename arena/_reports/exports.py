"""A tournament's result as a spreadsheet and as a chart."""

import csv
import io
import warnings
from pathlib import Path

import numpy as np

from ludogym.arena._contests.tournament import TournamentResult
from ludogym.arena._records.records import FilePath
from ludogym.arena._stats.payoffs import PAYOFF_FIELDS
from ludogym.arena._stats.text import heading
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
    """Write a tournament for a spreadsheet: a row a bot, best first, with its rating and its row of the cross-table.

    Args:
        result: The tournament.
        path: The file. A policy, a deck or any other file that Ludogym reads is not replaced.
    """
    check_output(path)
    order, paid = result.best_first(), () if result.bots[0].payoff is None else PAYOFF_FIELDS
    with io.StringIO(newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        versus = [f"v {result.bots[index].name}" for index in order]
        writer.writerow(["name", "rating", "low", "high", "win_share", "games", *paid, *versus])
        for index in order:
            bot, cells = result.bots[index], [result.cross_table[index][other] for other in order]
            ratings = [round(value, 1) + 0.0 for value in (bot.rating, bot.low, bot.high)]
            payoffs = [round(getattr(bot, name), 6) + 0.0 for name in paid]
            shares = [round(cell.share, 6) if cell else "" for cell in cells]
            writer.writerow([_no_formula(bot.name), *ratings, round(bot.win_share, 6), bot.games, *payoffs, *shares])
        write_atomically(path, file.getvalue().encode())


def write_chart(result: TournamentResult, path: FilePath) -> None:
    """Draw a tournament: the ratings, or the payoffs of a game that has its own, beside the cross-table.

    Args:
        result: The tournament.
        path: The file, ending in .png, .svg or .pdf. A file that Ludogym reads is not replaced.
    """
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    check_output(path)
    suffix, order = chart_type(path), result.best_first()
    bots, places = [result.bots[index] for index in order], range(len(order))
    cells = [[result.cross_table[one][other] for other in order] for one in order]
    shares = np.array([[cell.share if cell else np.nan for cell in row] for row in cells])
    drawn = ("rating", "low", "high") if bots[0].payoff is None else PAYOFF_FIELDS
    merits, lows, highs = np.array([[getattr(bot, name) for bot in bots] for name in drawn])
    side, image = 0.45 * len(order), io.BytesIO()
    with rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A name may be in a script that the font lacks.
        figure = Figure((7.5 + side, 1.6 + side), dpi=120, layout="constrained")
        figure.suptitle(heading(result))
        ratings, cross = figure.subplots(1, 2, sharey=True, width_ratios=[4, max(side, 2.2)])
        ratings.errorbar(merits, places, xerr=[merits - lows, highs - merits], fmt="o", markersize=4, capsize=4)
        ratings.set_yticks(places, [f"{place + 1}. {_short(bots[place].name)}" for place in places])
        ratings.set_xlabel(f"{drawn[0].title()}, with its 95% interval")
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
