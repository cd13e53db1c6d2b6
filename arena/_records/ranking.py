"""The yearly ranking of a game's sides over recorded games: BeffaBabbo's ranking of its four characters."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from typing import Any

from ludogym import __version__
from ludogym.arena._records.lines import check_path
from ludogym.arena._records.records import FilePath, GameRecord, iter_records
from ludogym.arena._stats.text import games_in_words, percent, table
from ludogym.envs.errors import LudogymError, one_of, shown
from ludogym.envs.registry import find_game

PERSON = "person"  # A record's name for a seat that a person took, alone or in brackets after their own name.


@dataclass(frozen=True)
class Standing:
    """One side's line in a year's ranking."""

    place: int  # Sides with equal wins share a place.
    name: str
    wins: float  # A shared win is split among its winners.
    win_share: float
    supported: int  # The games in which a seat played for this side. In the others it was a dummy.


@dataclass(frozen=True)
class Year:
    """The ranking of one calendar year."""

    year: int
    games: int
    standings: list[Standing]  # Best first.


@dataclass(frozen=True)
class Ranking:
    """What `ranking` found. Printing it gives a grid for each year.

    Attributes:
        game: The game's name.
        years: Oldest first, each with `year`, `games` and `standings`: `place`, `name`, `wins`, `win_share` and the
            games in which a seat `supported` that side.
        skipped: How many records were of other games.
        people: Whether only games in which a person played were counted.
        provenance: The `version` of Ludogym that replayed the games.
    """

    game: str
    years: list[Year]
    skipped: int
    people: bool = False
    provenance: dict[str, Any] | None = field(default=None, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The ranking in plain types.

        Returns:
            What `--json` prints.
        """
        return asdict(self)

    def __str__(self) -> str:
        parts = []
        rule = " with a person at the table" if self.people else ", with or without a person at the table"
        for year in self.years:
            rows = [["", "Character", "Wins", "Share", "Games supported"]] + [
                [str(side.place), side.name, f"{side.wins:,.2f}", percent(side.win_share), f"{side.supported:,}"]
                for side in year.standings
            ]
            parts.append(f"{year.year}: {games_in_words(year.games)}{rule}\n{table(rows, left=2)}")
        if self.skipped:
            parts.append(f"Left out: {games_in_words(self.skipped)} other than {self.game}.")
        return "\n\n".join(parts)


def is_person(name: str) -> bool:
    """Whether a record's name for a seat stands for a person."""
    return name == PERSON or name.endswith(f" ({PERSON})")


def has_person(record: GameRecord) -> bool:
    """Whether a person played in this game. The browser table ranks only such games."""
    return any(map(is_person, record.bots))


@dataclass
class YearTotals:
    """Each side's wins over the games of one year. The command and the browser table both count with this."""

    games: int = 0
    wins: defaultdict[str, Fraction] = field(default_factory=lambda: defaultdict(Fraction))  # Exact, so ties are ties.
    supported: Counter[str] = field(default_factory=Counter)

    def add(self, record: GameRecord) -> None:
        """Count a game. One that does not replay raises `LudogymError`, and is not counted."""
        setup = record.replay().setup
        winners = sum(share > 0 for share in record.shares)
        self.games += 1
        self.supported.update(setup.sides[side] for side in setup.seat_sides)
        for name, share in zip(setup.sides, record.shares, strict=True):
            self.wins[name] += Fraction(share > 0, winners)

    def standings(self) -> list[Standing]:
        """The sides, best first."""
        places = {name: 1 + sum(other > wins for other in self.wins.values()) for name, wins in self.wins.items()}
        return [
            Standing(place, name, float(self.wins[name]), float(self.wins[name] / self.games), self.supported[name])
            for name, place in sorted(places.items(), key=lambda item: item[1])
        ]


def ranking(
    paths: FilePath | Iterable[FilePath],
    game: str = "beffababbo",
    on_cut: Callable[[str], object] | None = None,
    *,
    on_bad: Callable[[str], object] | None = None,
    people: bool = False,
) -> Ranking:
    """Add up each side's wins by year, replaying each recorded game to check it.

    Args:
        paths: One file of records, or several. A file named twice counts once.
        game: The game to rank. Records of others are left out.
        on_cut: As for `read_records`.
        on_bad: As for `read_records`. It also hears of each game that does not replay, which is then left out.
        people: Count only the games in which a person played, as the browser table's ranking does.

    Returns:
        The standings of each year.
    """
    game = find_game(game).name
    people = one_of("people", people, (False, True))
    files = _distinct_files(paths)
    skipped = 0
    totals: defaultdict[int, YearTotals] = defaultdict(YearTotals)
    for path in files:
        for number, record in enumerate(iter_records(path, on_cut, on_bad=on_bad), 1):
            if record.game != game:
                skipped += 1
            elif not people or has_person(record):
                try:
                    totals[record.date.year].add(record)
                except LudogymError as error:
                    if on_bad is None:
                        raise LudogymError(f"{os.fspath(path)}, game {number}: {error}") from None
                    on_bad(f"{os.fspath(path)}, game {number}: {error}; that game is left out")
    years = [Year(year, totals[year].games, totals[year].standings()) for year in sorted(totals) if totals[year].games]
    if not years:
        wanted = f"{game} game{' with a person' if people else ''}"
        others = f", only {games_in_words(skipped)} of another kind" if skipped else ""
        raise LudogymError(f"there is no {wanted} to rank in {', '.join(map(str, files))}{others}")
    return Ranking(game, years, skipped, people, {"version": __version__})


def _distinct_files(paths: Any) -> list[FilePath]:
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    if isinstance(paths, bytes) or not isinstance(paths, Iterable):
        raise LudogymError(f"paths must be a file's path or a list of them, not {shown(paths)}", subject="paths")
    files = {}
    for path in paths:
        check_path(path, "paths")
        files[os.path.realpath(path)] = path
    return list(files.values())
