"""Measure the bots and rewrite the table of docs/strength.md: `python -m benchmarks.strength [WORD ...]`.

Each cell is one `ludogym match`: a bot against copies of another. With words, only the cells that hold one are played;
`habits` picks the tables of stalling and thinking time.
"""

import json
import sys
import time
from itertools import product

import numpy as np

import ludogym
from benchmarks.pages import DOCS, rewrite_page, table

SEED = 20261225  # Used by no training run and no tuning.
FIGURES = DOCS / "strength.json"
TABLES = [("facestamp", 2), ("facestamp", 3), ("facestamp", 4), *(("beffababbo", seats) for seats in (1, 2, 3, 4))]
MANY = 24_000

# The bot, its opponents, and the games at each of TABLES. Search is slow, so it plays fewer games and tables.
ROWS: list[tuple[str, str, tuple[int, ...]]] = [
    ("greedy", "random", (MANY,) * 7),
    ("expert", "random", (MANY, MANY, MANY, MANY // 4, MANY // 4, MANY // 4, MANY)),
    ("expert", "greedy", (MANY, MANY, MANY, 0, MANY // 4, MANY // 4, MANY // 4)),
    ("learned", "random", (MANY, MANY, MANY, MANY // 4, MANY // 4, MANY // 4, MANY // 4)),
    ("learned", "expert", (MANY, MANY, 4 * MANY, 0, MANY // 4, MANY // 2, MANY)),
    ("learned", "learned-v1", (MANY, MANY, MANY, 0, MANY // 4, MANY // 4, MANY)),
    ("learned-v1", "learned-v1", (0, 0, 0, 0, MANY // 4, MANY // 4, 0)),  # An even match, where dummies win too.
    ("learned-v1", "expert", (MANY, MANY, MANY, 0, MANY // 4, MANY // 2, MANY)),
    ("search:48", "expert", (4000, 0, 0, 0, 0, 0, 1200)),
    ("search:400", "expert", (1600, 0, 0, 0, 0, 0, 840)),
    ("master:128", "learned", (0, 0, 0, 0, 0, 0, 20_000)),
    ("master:800", "learned", (MANY, 0, MANY, 0, 0, 0, 0)),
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


def stalling() -> str:
    def capped(bot: str, seats: int) -> str:
        return f"{100 * ludogym.match('beffababbo', [bot] * seats, MANY // 12, SEED).capped_share:.1f}"

    rows = [
        [f"all `{bot}`", *(capped(bot, seats) for seats in (1, 2, 3, 4))] for bot in ("expert", "learned", "learned-v1")
    ]
    return table(["Matches that reach the cap, %", "1 player", "2", "3", "4"], rows)


def thinking() -> str:
    """Over the positions of three games, those in which the bot has a choice."""
    rows = []
    for name, bot in product(("facestamp", "beffababbo"), ("search", "master")):
        policy, times = ludogym.load_policy(bot, game=name), []
        for game in (ludogym.new_game(name, SEED + number) for number in range(3)):
            while not game.is_over:
                if game.current_player == 0 and len(game.legal_actions()) > 1:
                    began = time.process_time()
                    ludogym.choose_action(policy, game)
                    times.append(1000 * (time.process_time() - began))
                game.step(ludogym.choose_action("expert", game))
        figures = (np.mean(times[1:]), np.percentile(times[1:], 90))  # The first may have loaded the compiled code.
        rows.append([f"`{bot}`, {name}", f"{policy.tuning.simulations:,}", *(f"{figure:.0f}" for figure in figures)])
    return table(["At its default", "Simulations", "Mean ms a move", "90th percentile"], rows)


def stored() -> dict[str, dict[str, float]]:
    return json.loads(FIGURES.read_text())


def main(words: list[str]) -> None:
    for bot, other, counts in ROWS:
        for (game, seats), games in zip(TABLES, counts, strict=True):
            key = f"{bot} {other} {game} {seats}"
            if games and (not words or any(word in key for word in words)):
                figure = measure(game, seats, bot, other, games)
                print(key, figure, flush=True)
                # Read only now: another core may have been measuring other cells.
                FIGURES.write_text(json.dumps(stored() | {key: figure}, indent=1, sort_keys=True) + "\n")
    figures = stored()
    rows = [["chance", *(f"{100 / (seats if game == 'facestamp' else 4):.1f}" for game, seats in TABLES)]]
    for bot, other, _ in ROWS:
        label = f"`{bot}` against `{other}`"
        rows.append([label, *(cell(figures.get(f"{bot} {other} {game} {seats}")) for game, seats in TABLES)])
    heads = [f"{'FaceStamp' if game == 'facestamp' else 'BeffaBabbo'}, {seats}" for game, seats in TABLES]
    texts = {"strength": table(["Wins, %", *heads], rows)}
    if not words or "habits" in words:
        texts |= {"stalling": stalling(), "thinking": thinking()}
    rewrite_page(DOCS / "strength.md", texts)


if __name__ == "__main__":
    main(sys.argv[1:])
