"""Results as plain text. Nothing in a name is ever read as markup or obeyed by a terminal."""

from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len

from ludogym.envs.errors import printable


def table(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """The first `left` columns are aligned left, the rest right. An empty row is a blank line."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*filter(None, rows), strict=True)]

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - cell_len(cell))
        return cell + gap if column < left else gap + cell

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows)


def heading(result: Any) -> str:
    """The first line of a match's or a tournament's result."""
    parts = [
        result.game,
        games_in_words(result.games) + ("" if result.complete else " (stopped early)"),
        "secret seed" if result.seed is None else f"seed {result.seed}",
    ]
    if not getattr(result, "paired", True):
        parts.append("unpaired")
    if result.capped_share:
        parts.append(f"{round(result.capped_share * result.games):,} ended by the cap")
    return ", ".join(parts)


def conduct_tables(bots: Sequence[Any]) -> list[str]:
    """A table of the scores or ratings that have faults, and one of those that called a server, where there are any."""
    tables = []
    if faulty := [bot for bot in bots if any((bot.faults or {}).values())]:
        rows = [[bot.name, *map("{:,}".format, [*bot.faults.values(), bot.retired])] for bot in faulty]
        tables.append(table([["Faults", *faulty[0].faults, "tables retired at"], *rows]))
    if callers := [bot for bot in bots if bot.usage]:
        columns = list(dict.fromkeys(name for bot in callers for name in bot.usage))
        rows = [
            [bot.name, *(f"{bot.usage[name]:,}" if name in bot.usage else "-" for name in columns)] for bot in callers
        ]
        tables.append(table([["Language model", *(name.replace("_", " ") for name in columns)], *rows]))
    return tables


def games_in_words(count: int) -> str:
    return f"{count:,} game{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    return f"{share:.1%}"


def span(low: str, high: str) -> str:
    return f"{low} to {high}"


def payoff_cells(row: Any) -> list[str]:
    """A score's or a rating's payoff and its interval, if the game has payoffs of its own."""
    return [] if row.payoff is None else [signed(row.payoff), span(signed(row.payoff_low), signed(row.payoff_high))]


def signed(payoff: float) -> str:
    return f"{round(payoff, 3) + 0.0:+,.3f}"
