"""The yearly ranking of a game's sides over recorded games: BeffaBabbo's ranking of its four characters."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from typing import Any

from ludogym.arena._records.records import FilePath, GameRecord, iter_records
from ludogym.arena._stats.text import games_in_words, percent, table
from ludogym.envs.errors import LudogymError
from ludogym.envs.registry import find_game


@dataclass(frozen=True)
class Standing:
    place: int  # Sides that are level share a place.
    name: str
    wins: float  # A shared win is split among its winners.
    win_share: float
    supported: int  # The games in which a seat played for it, so that it was no dummy.


@dataclass(frozen=True)
class Year:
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
    """

    game: str
    years: list[Year]
    skipped: int

    def to_dict(self) -> dict[str, Any]:
        """The ranking in plain types.

        Returns:
            What `--json` prints.
        """
        return asdict(self)

    def __str__(self) -> str:
        parts = []
        for year in self.years:
            rows = [["", "Character", "Wins", "Share", "Games supported"]] + [
                [str(side.place), side.name, f"{side.wins:,.2f}", percent(side.win_share), f"{side.supported:,}"]
                for side in year.standings
            ]
            parts.append(f"{year.year}: {games_in_words(year.games)}\n{table(rows, left=2)}")
        if self.skipped:
            parts.append(f"Left out: {games_in_words(self.skipped)} other than {self.game}.")
        return "\n\n".join(parts)


@dataclass
class _Totals:
    games: int = 0
    wins: defaultdict[str, Fraction] = field(default_factory=lambda: defaultdict(Fraction))  # Exact, so ties are ties.
    supported: Counter[str] = field(default_factory=Counter)

    def add(self, record: GameRecord) -> None:
        setup, winners = record.setup, sum(share > 0 for share in record.shares)
        self.games += 1
        self.supported.update(setup.sides[side] for side in setup.seat_sides)
        for name, share in zip(setup.sides, record.shares, strict=True):
            self.wins[name] += Fraction(share > 0, winners)

    def standings(self) -> list[Standing]:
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
) -> Ranking:
    """Add up each side's wins by year, replaying each recorded game to check it.

    Args:
        paths: One file of records, or several. A file named twice counts once.
        game: The game to rank. Records of others are left out.
        on_cut: As for `read_records`.
        on_bad: As for `read_records`. It also hears of each game that does not replay, which is then left out.

    Returns:
        The standings of each year.
    """
    game, skipped = find_game(game).name, 0
    years: defaultdict[int, _Totals] = defaultdict(_Totals)
    files = {os.path.realpath(path): path for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)}
    for path in files.values():
        for number, record in enumerate(iter_records(path, on_cut, on_bad=on_bad), 1):
            if record.game != game:
                skipped += 1
                continue
            try:
                record.replay()
            except LudogymError as error:
                if on_bad is None:
                    raise LudogymError(f"{os.fspath(path)}, game {number}: {error}") from None
                on_bad(f"{os.fspath(path)}, game {number}: {error}; that game is left out")
            else:
                years[record.date.year].add(record)
    if not years:
        others = f", only {games_in_words(skipped)} of another kind" if skipped else ""
        raise LudogymError(f"there is no {game} game to rank in {', '.join(map(str, files.values()))}{others}")
    return Ranking(game, [Year(year, years[year].games, years[year].standings()) for year in sorted(years)], skipped)
