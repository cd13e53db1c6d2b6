"""The start page's lists: the games in progress, the latest finished ones and the ranking, as JSON."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ludogym._play.sitting import score_in_words
from ludogym.arena._records.records import GameRecord
from ludogym.envs.authoring.words import count_of, listing
from ludogym.envs.errors import LudogymError
from ludogym.envs.game import Position
from ludogym.envs.pictures.guide import guide_for
from ludogym.envs.setup import Setup
from ludogym.web._finished import FinishedGames
from ludogym.web._names import public_name, seat_labels, seat_title, with_names
from ludogym.web._stored import StoredTable, TableFolder

MOST_NOTES = 5


def list_games(
    in_progress: Mapping[str, StoredTable], notes: list[str], folder: TableFolder, records: FinishedGames
) -> dict[str, Any]:
    """List the games `in_progress` and the `records`, newest first. `notes` names the files that cannot be read."""
    tables = []
    for key, table in reversed(list(in_progress.items())):
        try:
            summary = _summary(table.setup, table.bots, table.public_position())
        except LudogymError as error:
            notes = [*notes, f"{folder.path(key)}: {error}"]
        else:
            tables.append({"id": key, "time": table.time.isoformat(), **summary})
    finished, reading = records.listing()
    notes = [*notes, *finished.notes]
    return {
        "tables": tables,
        "records": [{"number": number, **_record_summary(record)} for number, record in finished.latest],
        "ranking": finished.rankings,
        "note": f"{count_of(len(notes), 'saved game')} cannot be read. The others are safe." if notes else "",
        "causes": notes[:MOST_NOTES],
        "reading": reading,
    }


def _summary(setup: Setup, names: Sequence[str], position: Position | None) -> dict[str, str]:
    setup = with_names(setup, names)
    guide = guide_for(setup.spec)
    titles = [seat_title(setup, seat, label) for seat, label in enumerate(seat_labels(setup, names))]
    return {
        "title": guide.title,
        "players": ", ".join(map(public_name, names)),
        "who": f"{titles[0]} against {listing(titles[1:]) or 'the dummies'}",
        "score": score_in_words(Position(setup, position.states)) if position else "",
        "progress": guide.progress(position.state) if position and not position.is_over else "",
    }


def _record_summary(record: GameRecord) -> dict[str, Any]:
    game = None
    with suppress(LudogymError):  # Watching it says why it does not replay.
        game = record.replay()
    sides = with_names(record.setup, record.bots).sides
    return {
        **_summary(record.setup, record.bots, game),
        "replays": game is not None,
        "date": record.date.isoformat(),
        "time": record.time.isoformat() if record.time else None,
        "winners": listing([name for name, share in zip(sides, record.shares, strict=True) if share]),
    }
