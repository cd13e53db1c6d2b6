"""Adding the games that people finish, in the browser or the terminal, to their file of records."""

from pathlib import Path

from ludogym.arena._records.records import GameRecord, append_record, open_for_records
from ludogym.envs.errors import LudogymError


def check_record_file(path: Path) -> None:
    """Make the file and its folder if need be, and raise unless games can be added."""
    _make_folder(path)
    open_for_records(path).close()


def save_record(path: Path, record: GameRecord) -> None:
    """Add a game to the file, making its folder if need be."""
    _make_folder(path)
    append_record(path, record)


def _make_folder(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LudogymError(f"cannot write records to {path}: {error.strerror}") from None
