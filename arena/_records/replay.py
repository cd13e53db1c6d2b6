"""Recorded games in words."""

import os
from collections.abc import Callable, Iterator

from ludogym.arena._records.records import FilePath, GameRecord, iter_records
from ludogym.arena._stats.text import games_in_words
from ludogym.envs.authoring.words import listing
from ludogym.envs.errors import LudogymError, printable


def pick_record(
    path: FilePath,
    number: int | None,
    on_cut: Callable[[str], object] | None,
    *,
    on_bad: Callable[[str], object] | None = None,
) -> tuple[GameRecord, int, int]:
    """A file's game by its number from 1, or the last for None; then that number, and how many games there are."""
    picked = None
    count = 0
    for count, record in enumerate(iter_records(path, on_cut, on_bad=on_bad), 1):
        if number in (count, None):
            picked = record
    if picked is None:
        missing = f", so there is no game {number}" if count else ""
        raise LudogymError(f"{os.fspath(path)} holds {games_in_words(count)}{missing}")
    return picked, number or count, count


def summary(record: GameRecord) -> str:
    """One line: the game, the day, and who played for whom."""
    setup = record.setup
    seats = [
        f"{printable(bot)} as {setup.sides[side]}" for bot, side in zip(record.bots, setup.seat_sides, strict=True)
    ]
    return f"{record.game}, {record.date}, {listing(seats)}"


def result(record: GameRecord) -> str:
    winners = [side for side, share in zip(record.setup.sides, record.shares, strict=True) if share]
    payoffs = "" if record.payoffs is None else f", with payoffs {listing([f'{each:+g}' for each in record.payoffs])}"
    forfeit = (
        "" if record.forfeit is None else f", after a forfeit by seat {record.forfeit.seat} ({record.forfeit.kind})"
    )
    return f"won by {listing(winners)}{payoffs}{forfeit}"


def narration(record: GameRecord, viewer: int | None = None, tables: bool = False) -> Iterator[str]:
    """Each event as that seat heard it, with the table after it if asked; then the table at the end."""
    end = record.replay()  # A record that does not replay is refused before any of it is told.
    end.check_viewer(viewer)
    for position in record.iter_positions():
        if not position.state.forfeited and (words := position.narrate(viewer)):
            yield f"{words}\n{position.text(viewer)}\n" if tables and not position.is_over else words
    if record.forfeit:
        seat, kind, reason = record.forfeit
        why = f": it {printable(reason)}" if viewer in (None, seat) else "."  # The reason may name the seat's cards.
        yield f"{printable(record.bots[seat])} forfeits ({kind}){why}"
    yield f"\n{end.text(viewer)}"
