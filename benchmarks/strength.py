"""Measure the bots and rewrite the table of docs/strength.md: `python -m benchmarks.strength [WORD ...]`.

Each cell is one `ludogym match`: a bot against copies of another. With words, only the rows that hold one are played.
"""

import json
import sys

import ludogym
from benchmarks.pages import DOCS, rewrite_page, table

SEED = 20261225  # Used by no training run and no tuning.
FIGURES = DOCS / "strength.json"
TABLES = [("facestamp", 2), ("facestamp", 3), ("facestamp", 4), *(("beffababbo", seats) for seats in (1, 2, 3, 4))]
MANY = 24_000

# The bot, its opponents, and the games at each of TABLES. Search is slow, so it plays fewer games and tables.
ROWS: list[tuple[str, str, tuple[int, ...]]] = [
    ("greedy", "random", (MANY,) * 7),
    ("expert", "random", (MANY, MANY, MANY, MANY // 4, MANY, MANY, MANY)),
    ("expert", "greedy", (MANY, MANY, MANY, 0, MANY, MANY, MANY)),
    ("learned", "random", (MANY, MANY, MANY, MANY // 4, MANY // 4, MANY // 4, MANY // 4)),
    ("learned", "expert", (MANY, MANY, MANY, 0, MANY, MANY, MANY)),
]


def measure(game: str, seats: int, bot: str, other: str, games: int) -> dict[str, float]:
    result = ludogym.match(game, [bot, *[other] * (seats - 1)], games, SEED)
    first = result.bots[0]
    return {
        "games": games,
        "wins": first.win_share,
        "low": first.low,
        "high": first.high,
        "capped": result.capped_share,
    }


def cell(figure: dict[str, float] | None) -> str:
    if figure is None:
        return ""
    games = "" if figure["games"] == MANY else f"<br>{figure['games']:,} games"
    return f"{100 * figure['wins']:.1f} ({100 * figure['low']:.1f} to {100 * figure['high']:.1f}){games}"


def main(words: list[str]) -> None:
    figures = json.loads(FIGURES.read_text()) if words else {}
    rows = [["chance", *(f"{100 / (seats if game == 'facestamp' else 4):.1f}" for game, seats in TABLES)]]
    for bot, other, counts in ROWS:
        label = f"`{bot}` against `{other}`"
        for (game, seats), games in zip(TABLES, counts, strict=True):
            key = f"{bot} {other} {game} {seats}"
            if games and (not words or any(word in key for word in words)):
                figures[key] = measure(game, seats, bot, other, games)
                print(key, figures[key], flush=True)
                FIGURES.write_text(json.dumps(figures, indent=1) + "\n")
        rows.append([label, *(cell(figures.get(f"{bot} {other} {game} {seats}")) for game, seats in TABLES)])
    heads = [f"{'FaceStamp' if game == 'facestamp' else 'BeffaBabbo'}, {seats}" for game, seats in TABLES]
    rewrite_page(DOCS / "strength.md", {"strength": table(["Wins, %", *heads], rows)})


if __name__ == "__main__":
    main(sys.argv[1:])
