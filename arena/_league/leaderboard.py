"""The page `leaderboard.html`: a tournament's ratings, cross-table, faults and thinking time.

It is one file with no script, and loads nothing else. Every name and message comes from an entrant, so each is escaped.
"""

import html
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from typing import Any

from ludogym.arena._stats.conduct import FAULT_KINDS, Conduct
from ludogym.arena._stats.payoffs import PAYOFF_FIELDS
from ludogym.arena._stats.text import heading, payoff_cells, percent, span
from ludogym.envs.errors import printable

_Result = Any  # A `TournamentResult`, whose module imports this one.
_ON_FAULT = {
    "stop": "A fault stops the run.",
    "forfeit": "A fault costs the bot that game.",
    "random": "After a fault, a random move is made for the bot.",
}


def leaderboard(result: _Result, conduct: Mapping[str, Conduct], on_fault: str, move_seconds: float | None) -> str:
    """The whole page. `conduct` gives each bot's totals by name."""
    order = result.best_first()
    bots = [result.bots[index] for index in order]
    style = (files(__package__) / "leaderboard.css").read_text("utf-8")
    clock = "" if move_seconds is None else f" A move may take {move_seconds:g} s."
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Leaderboard: {_text(result.game)}</title>
<style>
{style}</style>
</head>
<body>
<h1>Leaderboard</h1>
<p>{_text(heading(result))}. {len(bots)} bots, {result.tables:,} table{"" if result.tables == 1 else "s"}.</p>
<h2>Ratings</h2>
{_ratings(result, bots, conduct)}
<p class="note">Ratings are on the Elo scale, where 400 points are odds of ten to one. Two bots whose intervals overlap
may be equally strong. Thinking time is the mean wait for a move, without the time that a bot takes to start.</p>
<h2>Cross-table</h2>
{_cross_table(result, order)}
<p class="note">Of the wins that went to the row's bot or to the column's at their shared tables, the row's share in
percent, with its 95% interval below.</p>
<h2>Faults</h2>
{_faults(bots, conduct)}
<p class="note">{_ON_FAULT[on_fault]}{clock} A bot that keeps failing at a table is retired there, and what it then
misses counts under the kind of its last fault.</p>
</body>
</html>
"""


def _ratings(result: _Result, bots: Sequence[Any], conduct: Mapping[str, Conduct]) -> str:
    is_paid = bots[0].payoff is not None
    drawn = [[getattr(bot, name) for name in (PAYOFF_FIELDS if is_paid else ("rating", "low", "high"))] for bot in bots]
    lowest = min(low for _, low, _ in drawn)
    width = max(high for _, _, high in drawn) - lowest or 1.0
    rows = []
    for place, (bot, estimate) in enumerate(zip(bots, drawn, strict=True), 1):
        middle, left, right = (100 * (value - lowest) / width for value in estimate)
        bar = f'<i style="left:{left:.1f}%;width:{right - left:.1f}%"></i><b style="left:{middle:.1f}%"></b>'
        rating, low, high = (f"{round(value):+}" for value in (bot.rating, bot.low, bot.high))
        merits = [*payoff_cells(bot), rating, "anchor" if bot.name == result.anchor else span(low, high)]
        own = conduct[bot.name]
        thinking = f"{1000 * own.seconds / own.moves:,.3f}" if own.moves else "-"
        figures = [percent(bot.win_share), f"{bot.games:,}", f"{own.faults.total():,}", thinking]
        drawing = f'<td class="bar" aria-hidden="true"><div>{bar}</div></td>'
        rows.append(_name(bot.name, place) + _cells(merits[:2]) + drawing + _cells([*merits[2:], *figures]))
    titles = [*(["Payoff", "95% interval"] if is_paid else []), "Rating", "95% interval"]
    titles = [*titles[:2], "", *titles[2:], "Wins", "Games", "Faults", "Thinking, ms a move"]
    return _table("ratings", titles, rows)


def _cross_table(result: _Result, order: Sequence[int]) -> str:
    rows = []
    for place, one in enumerate(order, 1):
        name = result.bots[one].name
        row = _name(name, place)
        for other in order:
            if (cell := result.cross_table[one][other]) is None:
                row += "<td></td>"
                continue
            colour = f"rgb({'30 120 220' if cell.share > 0.5 else '230 100 20'} / {abs(cell.share - 0.5):.2f})"
            title = _text(f"{name} against {result.bots[other].name}")
            interval = f"<small>{100 * cell.low:.0f}&ndash;{100 * cell.high:.0f}</small>"
            row += f'<td style="background:{colour}" title="{title}">{100 * cell.share:.0f}{interval}</td>'
        rows.append(row)
    return _table("cross-table", [str(place) for place in range(1, len(order) + 1)], rows)


def _faults(bots: Sequence[Any], conduct: Mapping[str, Conduct]) -> str:
    rows = []
    for place, bot in enumerate(bots, 1):
        if (own := conduct[bot.name]).faults.total():
            counts = [f"{count:,}" for count in (*(own.faults[kind] for kind in FAULT_KINDS), own.retired)]
            rows.append(f'{_name(bot.name, place)}{_cells(counts)}<td class="message">It {_text(own.first_fault)}</td>')
    titles = [*map(str.title, FAULT_KINDS), "Tables retired at", "First fault"]
    return _table("faults", titles, rows) if rows else "<p>No bot made a fault.</p>"


def _table(name: str, titles: Iterable[str], rows: Iterable[str]) -> str:
    """A table whose first column names the bots. It scrolls sideways by itself on a narrow screen."""
    head = "".join(f'<th scope="col">{title}</th>' for title in ["Bot", *titles])
    body = "\n".join(f"<tr>{row}</tr>" for row in rows)
    table = f'<table id="{name}">\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}\n</tbody>\n</table>'
    return f'<div class="scroll" tabindex="0">{table}</div>'


def _name(name: str, place: int) -> str:
    return f'<th scope="row"><div><span>{place}</span><bdi>{_text(name)}</bdi></div></th>'


def _cells(texts: Iterable[str]) -> str:
    return "".join(f"<td>{text}</td>" for text in texts)


def _text(text: str) -> str:
    return html.escape(printable(text))
