"""A tournament's result as a spreadsheet and as a chart."""

import csv
import io
import warnings
from pathlib import Path

import numpy as np

from ludogym.arena._contests.tournament import Rating, TournamentResult
from ludogym.arena._records.lines import FilePath, check_path
from ludogym.arena._stats.conduct import FAULT_KINDS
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

    The columns `v NAME` hold the cross-table. The ends of its intervals follow, as `low v NAME` and `high v NAME`, and
    then the bot's faults by kind.

    Args:
        result: The tournament.
        path: The file. A policy, a deck or any other file that Ludogym reads is not replaced.
    """
    _check(result, path)
    order = result.best_first()
    paid = () if result.bots[0].payoff is None else PAYOFF_FIELDS
    versus = [f"v {result.bots[index].name}" for index in order]
    intervals = [f"{end} {column}" for column in versus for end in ("low", "high")]
    faults = [f"{kind}_faults" for kind in FAULT_KINDS]
    with io.StringIO(newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["name", "rating", "low", "high", "win_share", "games", *paid, *versus, *intervals, *faults])
        for index in order:
            bot = result.bots[index]
            cells = [result.cross_table[index][other] for other in order]
            row = [_no_formula(bot.name), *(round(value, 1) + 0.0 for value in (bot.rating, bot.low, bot.high))]
            row += [round(bot.win_share, 6), bot.games]
            row += [round(getattr(bot, name), 6) + 0.0 for name in paid]
            row += [round(cell.share, 6) if cell else "" for cell in cells]
            row += [round(getattr(cell, end), 6) if cell else "" for cell in cells for end in ("low", "high")]
            row += [(bot.faults or {}).get(kind, 0) for kind in FAULT_KINDS]
            writer.writerow(row)
        write_atomically(path, file.getvalue().encode())


def write_chart(result: TournamentResult, path: FilePath) -> None:
    """Draw a tournament: the ratings, or the payoffs of a game that has its own, beside the cross-table.

    Args:
        result: The tournament.
        path: The file, ending in .png, .svg or .pdf. A file that Ludogym reads is not replaced.
    """
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    _check(result, path)
    suffix = chart_type(path)
    order = result.best_first()
    bots = [result.bots[index] for index in order]
    places = range(len(order))
    cells = [[result.cross_table[one][other] for other in order] for one in order]
    shares = np.array([[cell.share if cell else np.nan for cell in row] for row in cells])
    drawn = ("rating", "low", "high") if bots[0].payoff is None else PAYOFF_FIELDS
    merits, lows, highs = np.array([[getattr(bot, name) for bot in bots] for name in drawn])
    side = 0.45 * len(order)  # Of the cross-table, in inches.
    image = io.BytesIO()
    with rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A name may be in a script that the font lacks.
        figure = Figure((7.5 + side, 1.6 + side), dpi=120, layout="constrained")
        figure.suptitle(heading(result))
        ratings, cross = figure.subplots(1, 2, sharey=True, width_ratios=[4, max(side, 2.2)])
        ratings.errorbar(merits, places, xerr=[merits - lows, highs - merits], fmt="o", markersize=4, capsize=4)
        ratings.set_yticks(places, [f"{place + 1}. {_label(bots[place])}" for place in places])
        ratings.set_xlabel(f"{drawn[0].title()}, with its 95% interval")
        ratings.grid(alpha=0.3)
        cross.imshow(shares, cmap="RdBu", vmin=-0.4, vmax=1.4, aspect="auto")  # Pale enough for black figures.
        cross.set_xticks(places, [str(place + 1) for place in places])
        cross.set_xlabel("Row against column, % of wins")
        for row, column in np.argwhere(np.isfinite(shares)):
            cross.text(column, row, f"{100 * shares[row, column]:.0f}", ha="center", va="center")
        figure.savefig(image, format=suffix)
    write_atomically(path, image.getvalue())


def _check(result: object, path: FilePath) -> None:
    if not isinstance(result, TournamentResult):
        raise LudogymError(f"result must be a TournamentResult, not {shown(result)}", subject="result")
    check_path(path)
    check_output(path)


def _label(bot: Rating) -> str:
    """The bot's name for a chart, with its faults below it."""
    faults = ", ".join(f"{count:,} {kind}" for kind, count in (bot.faults or {}).items() if count)
    return _short(bot.name) + (f"\nfaults: {faults}" if faults else "")


def _no_formula(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula; the apostrophe marks it as text."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def _short(name: str) -> str:
    return name if len(name) <= _LABEL else f"{name[: _LABEL // 2 - 1]}…{name[-_LABEL // 2 :]}"
