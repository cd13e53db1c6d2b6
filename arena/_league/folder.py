"""A league's folder: its rules, its secret seed, a file for each finished table, the logs and the leaderboard.

A table's file is named by a hash of its bots' names and fingerprints. A new or changed bot therefore finds only its own
tables missing, and a killed run only those that it had not finished. Nothing in the folder names code to run.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ludogym.arena._league.leaderboard import leaderboard
from ludogym.arena._league.logs import FolderLogs
from ludogym.arena._league.tables import MAX_BYTES, StoredTable, dump_table, load_table
from ludogym.arena._records.lines import FilePath, check_path
from ludogym.arena._stats.conduct import Conduct
from ludogym.envs._io.documents import parse_document
from ludogym.envs._io.scratch import scratch
from ludogym.envs._io.text_files import shown_path
from ludogym.envs._io.writing import write_atomically
from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.setup import Setup

FORMAT = "ludogym-league"
VERSION = 1
RULES = "league.json"
SECRET = "secret-seed"
LEADERBOARD = "leaderboard.html"
_LOCK = ".lock"


class Rules(NamedTuple):
    """All that must stay the same for a league's tables to be comparable."""

    game: str
    options: dict[str, Any]
    games: int
    seed: int | None  # None if it is secret.
    paired: bool
    on_fault: Literal["stop", "forfeit", "random"]
    move_seconds: float | None


@contextmanager
def open_league(
    path: FilePath, rules: Rules, names: Sequence[str], fingerprints: Mapping[str, str]
) -> Iterator[League]:
    """Start a league in a new or empty folder, or open one that has the same rules. Other runs are kept out meanwhile.

    `names` gives the bots by their places in the tournament.
    """
    from filelock import FileLock, Timeout

    check_path(path, "out")
    folder = Path(path)
    with ExitStack() as stack:
        with _reported(folder):
            folder.mkdir(parents=True, exist_ok=True)
            if not (folder / RULES).exists() and any(not name.startswith(".") for name in os.listdir(folder)):
                message = f"'{shown_path(folder)}' holds files but no league: name a new or empty folder"
                raise LudogymError(message, subject="out")
            try:
                stack.enter_context(FileLock(folder / _LOCK, timeout=0))
            except Timeout:
                raise LudogymError(f"'{shown_path(folder)}' is in use by a run that is still going") from None
            except (OSError, NotImplementedError):  # Some network file systems have no locks.
                pass
            league = League(folder, rules, names, fingerprints)
        yield league


class League:
    """An open league. A table is given as `seated`: its bots' places in the tournament, in their order round it.

    Attributes:
        secret: The secret seed, as hexadecimal digits; None if the league's seed is public.
        logs: The bots' logs.
    """

    def __init__(self, folder: Path, rules: Rules, names: Sequence[str], fingerprints: Mapping[str, str]) -> None:
        self._folder = folder
        self._rules = rules
        self._names = names
        self._fingerprints = fingerprints
        self._tables = folder / "tables"
        if (folder / RULES).exists():
            _check_rules(folder / RULES, rules)
        else:
            document = {"format": FORMAT, "version": VERSION, **rules._asdict()}
            write_atomically(folder / RULES, f"{json.dumps(document, indent=1)}\n".encode())
        self._tables.mkdir(exist_ok=True)
        self.secret = None if rules.seed is not None else self._secret()
        self.logs = FolderLogs(folder / "logs", fingerprints)

    def read_table(self, seated: Sequence[int], setup: Setup) -> StoredTable | None:
        """The table's result, or None if it has not been played by these versions of its bots."""
        path = self._table_path(seated)
        with _reported(path):
            if not path.is_file():
                return None
            try:
                return load_table(_head(path), seated, setup, self._rules.games)
            except LudogymError as error:
                raise LudogymError(f"{shown_path(path)}: {error}. Delete it to play that table again") from None

    def write_table(self, seated: Sequence[int], table: StoredTable) -> None:
        names = [self._names[bot] for bot in seated]
        text = dump_table(table, seated, names, [self._fingerprints[name] for name in names])
        with _reported(path := self._table_path(seated)):
            write_atomically(path, text.encode())

    def write_leaderboard(self, result: Any, conduct: Mapping[str, Conduct]) -> None:
        page = leaderboard(result, conduct, self._rules.on_fault, self._rules.move_seconds)
        with _reported(self._folder / LEADERBOARD):
            write_atomically(self._folder / LEADERBOARD, page.encode(errors="replace"))

    def _table_path(self, seated: Sequence[int]) -> Path:
        bots = [[self._names[bot], self._fingerprints[self._names[bot]]] for bot in seated]
        return self._tables / f"{hashlib.sha256(json.dumps(bots).encode()).hexdigest()[:24]}.json"

    def _secret(self) -> str:
        path = self._folder / SECRET
        if not path.exists():
            if any(self._tables.glob("*.json")):
                raise LudogymError(f"{shown_path(path)} is missing: put it back, or start a league in another folder")
            with scratch(path) as temporary:
                with open(os.open(temporary, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
                    print(secrets.token_hex(16), file=file, flush=True)
                    os.fsync(file.fileno())
                temporary.replace(path)
        secret = _head(path).decode("utf-8-sig", "replace").strip()
        if not re.fullmatch("[0-9a-f]{32}", secret):
            raise LudogymError(f"{shown_path(path)} is damaged: it must hold the league's 32 hexadecimal digits")
        with suppress(OSError):  # A copy of the folder may have lost the file's permissions.
            path.chmod(0o600)
        return secret


def _check_rules(path: Path, rules: Rules) -> None:
    """Refuse a run whose rules are not those of the folder, and name the first that differs."""
    try:
        stored = parse_document(_head(path), FORMAT, VERSION, MAX_BYTES)
        if lacking := [name for name in Rules._fields if name not in stored]:
            raise LudogymError(f"it lacks {shown(lacking[0])}")
        if not isinstance(stored["options"], dict):
            raise LudogymError(f"the options must be an object, not {shown(stored['options'])}")
    except LudogymError as error:
        raise LudogymError(f"{shown_path(path)}: {error}") from None
    wanted = json.loads(json.dumps(rules._asdict()))
    pairs = [(name, stored[name], wanted[name]) for name in Rules._fields if name != "options"]
    pairs += [(name, stored["options"].get(name), value) for name, value in wanted["options"].items()]
    for name, theirs, ours in pairs:
        if theirs != ours:
            words = ["secret" if name == "seed" and value is None else shown(value) for value in (theirs, ours)]
            difference = "another deck" if name == "deck" else f"{name}={words[0]}, not {words[1]}"
            raise LudogymError(
                f"the league in '{shown_path(path.parent)}' has {difference}: give its own options, which are in "
                f"{RULES}, or name another folder",
                subject=name,
            )


def _head(path: Path) -> bytes:
    """A file's content, or just enough of it to show that it is too large."""
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, MAX_BYTES + 1))


@contextmanager
def _reported(path: Path) -> Iterator[None]:
    """Turn the system's error into ours, so that a run reports its finished games when the disk fills up."""
    try:
        yield
    except OSError as error:
        name = shown_path(error.filename or path)
        raise LudogymError(f"cannot use '{name}' for the league: {error.strerror}", subject="out") from None
