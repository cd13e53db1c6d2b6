"""Measure the bots and rewrite the tables of docs/strength.md: `python -m benchmarks.strength [PATTERN ...]`.

docs/strength.json keeps each figure under a name such as "expert greedy facestamp 2". With patterns, such as
"expert greedy *", only the figures whose names match are measured again.
"""

import json
import math
import sys
import time
from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial
from itertools import product
from typing import Any

import numpy as np

import ludogym
from benchmarks.pages import DOCS, rewrite_page, table
from ludogym.envs._io.writing import write_atomically
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.players import take_turn
from ludogym.policies.scripted import scripted_bots

Figure = dict[str, float]

SEED = 20261225  # Used by no training run and no tuning.
FIGURES = DOCS / "strength.json"
TITLES = {"facestamp": "FaceStamp", "beffababbo": "BeffaBabbo"}
TABLES = [(game, seats) for game in TITLES for seats in (2, 3, 4)]
CHOOSING = [("facestamp", 2), ("facestamp", 4), ("beffababbo", 4)]
SEARCHES = ("search", "master")
MANY, FEW, DECKS = 24_000, 6_000, 20

# The bot, its opponents, and the games at each of TABLES. Search is slow, so it plays fewer games and tables.
MATCHES: list[tuple[str, str, tuple[int, ...]]] = [
    ("greedy", "random", (MANY,) * 6),
    ("expert", "random", (MANY, MANY, MANY, FEW, FEW, MANY)),
    ("expert", "greedy", (MANY, MANY, MANY, FEW, FEW, FEW)),
    ("search:48", "expert", (4000, 0, 0, 0, 0, 1200)),
    ("search:400", "expert", (1600, 0, 0, 0, 0, 840)),
    ("learned-v1", "expert", (MANY, MANY, MANY, FEW, 2 * FEW, MANY)),
    ("learned-v2", "expert", (MANY, MANY, 4 * MANY, FEW, 2 * FEW, MANY)),
    ("learned-v2", "random", (0, 0, 0, MANY, 0, 0)),
    ("learned-v3", "random", (FEW, FEW, FEW, MANY, MANY, MANY)),
    ("learned-v3", "expert", (4 * MANY, MANY, 4 * MANY, MANY, MANY, 2 * MANY)),
    ("learned-v2", "learned-v2", (0, 0, 0, FEW, FEW, 0)),  # An even match, where dummies win too.
    ("learned-v3", "learned-v2", (4 * MANY, MANY, 4 * MANY, FEW, FEW, MANY)),
    ("learned-v3", "learned-v3", (0, 0, 0, MANY, MANY, 0)),
    ("learned-v4", "random", (0, 0, 0, MANY, MANY, MANY)),
    ("learned-v4", "expert", (0, 0, 0, MANY, MANY, 2 * MANY)),
    ("learned-v4", "learned-v3", (0, 0, 0, 2 * MANY, MANY, MANY)),
    ("master:128:learned-v3", "learned-v2", (0, 0, 0, 0, 0, FEW)),
    ("master:400", "learned-v2", (2 * FEW, 0, 2 * FEW, 0, 0, 0)),
    ("master", "learned-v2", (2 * FEW, 0, 2 * FEW, 0, 0, 0)),
]
ON_OTHER_DECKS = [("learned", "expert", (2 * FEW, 0, 2 * FEW, 0, 0, 2 * FEW))]
# The bot in every seat, whether it takes its likeliest move, and the matches with 1, 2, 3 and 4 players.
STALLING = [
    *((bot, False, (2000, 2000, 1000, 1000)) for bot in ("expert", "learned-v1", "learned-v2", "learned")),
    ("learned", True, (2000, 2000, 1000, 1000)),
    ("master:32", False, (600, 0, 0, 0)),
]


def wins(game: str, seats: int, bot: str, other: str, games: int, seed: int = SEED, **options: Any) -> Figure:
    first = ludogym.match(game, [bot, *[other] * (seats - 1)], games, seed, **options).bots[0]
    return {"games": games, "wins": first.win_share, "low": first.low, "high": first.high}


def wins_on_other_decks(game: str, seats: int, bot: str, other: str, games: int) -> Figure:
    """The mean over the decks. Its interval is for these decks: it leaves out the luck of their draw."""
    bots = scripted_bots(game)
    random = np.random.default_rng(SEED)
    assert bots and bots.random_deck
    decks = [bots.random_deck(random) for _ in range(DECKS)]
    each = [wins(game, seats, bot, other, games // DECKS, SEED + index, deck=deck) for index, deck in enumerate(decks)]
    shares = [figure["wins"] for figure in each]
    error = math.hypot(*map(margin, each)) / DECKS
    mean = float(np.mean(shares))
    return {"games": games, "wins": mean, "low": mean - error, "high": mean + error, "worst": min(shares)}


def stalling(bot: str, likeliest: bool, seats: int, games: int) -> Figure:
    batch = Batch(ludogym.make_setup("beffababbo", num_players=seats), games)
    policy = ludogym.load_policy(bot, "beffababbo", deterministic=likeliest)
    capped = batch.setup.spec.capped
    assert capped
    batch.deal(spread_seeds(SEED, games))
    while len(rows := np.flatnonzero(~batch.over())):
        take_turn(policy, batch, rows)
    return {
        "games": games,
        "wins": float(batch.score()[0][:, 0].mean()),
        "capped": float(capped(batch.states).mean()),
        "rounds": float(np.median(batch.states["round_number"])),
    }


def thinking(game: str, bot: str) -> Figure:
    """Milliseconds a move, over the positions of three games in which the first seat has a choice."""
    policy: Any = ludogym.load_policy(bot, game)
    times = []
    for position in (ludogym.new_game(game, SEED + number) for number in range(3)):
        while not position.is_over:
            if position.current_player == 0 and len(position.legal_actions()) > 1:
                began = time.process_time()
                ludogym.choose_action(policy, position)
                times.append(1000 * (time.process_time() - began))
            position.step(ludogym.choose_action("expert", position))
    return {"simulations": policy.tuning.simulations, "mean": float(np.mean(times[1:]))}  # The first loads the code.


def choosing(game: str, seats: int) -> Figure:
    """Microseconds a choice for `learned` and `learned-v2`, timed in turns on one thread over the same positions."""
    bots = [ludogym.load_policy(name, game, num_players=seats) for name in ("learned", "learned-v2")]
    batch = Batch(bots[0].setup, 256)  # Too few games for a second thread.
    choices = []
    batch.deal(spread_seeds(SEED, batch.size))
    for _ in range(100):
        view = batch.look()
        choices.append([part[view[1].sum(1) > 1] for part in view])
        batch.play(bots[0].act(*view))
        batch.deal(None, np.flatnonzero(batch.over()))

    def microseconds(bot: Any) -> float:
        began = time.process_time()
        count = sum(len(bot.act(*view)) for view in choices)
        return 1e6 * (time.process_time() - began) / count

    ours, theirs = np.array([[microseconds(bot) for bot in bots] for _ in range(31)]).T
    return {"learned": np.median(ours), "learned-v2": np.median(theirs), "ratio": np.median(ours / theirs)}


def measurements() -> dict[str, Callable[[], Figure]]:
    found: dict[str, Callable[[], Figure]] = {}
    for prefix, measure, rows in (("", wins, MATCHES), ("decks ", wins_on_other_decks, ON_OTHER_DECKS)):
        for bot, other, counts in rows:
            for (game, seats), games in zip(TABLES, counts, strict=True):
                if games:
                    found[f"{prefix}{bot} {other} {game} {seats}"] = partial(measure, game, seats, bot, other, games)
    for bot, likeliest, counts in STALLING:
        for seats, games in enumerate(counts, 1):
            if games:
                found[stalling_key(bot, likeliest, seats)] = partial(stalling, bot, likeliest, seats, games)
    for bot, game in product(SEARCHES, TITLES):
        found[f"thinking {bot} {game}"] = partial(thinking, game, bot)
    for game, seats in CHOOSING:
        found[f"choosing {game} {seats}"] = partial(choosing, game, seats)
    return found


def margin(figure: Figure) -> float:
    return max(figure["wins"] - figure["low"], figure["high"] - figure["wins"])


def stalling_key(bot: str, likeliest: bool, seats: int) -> str:
    return f"stalling {bot} {'likeliest' if likeliest else 'sampling'} {seats}"


def strength_grid(figures: dict[str, Figure]) -> str:
    def cell(figure: Figure | None) -> str:
        return f"{100 * figure['wins']:.1f}±{100 * margin(figure):.1f}" if figure else ""

    rows = [["chance", *(f"{100 / (seats if game == 'facestamp' else 4):.1f}" for game, seats in TABLES)]]
    for prefix, suffix, matches in (("", "", MATCHES), ("decks ", ", other decks", ON_OTHER_DECKS)):
        for bot, other, _ in matches:
            cells = (cell(figures.get(f"{prefix}{bot} {other} {game} {seats}")) for game, seats in TABLES)
            rows.append([f"`{bot}` against `{other}`{suffix}", *cells])
    return table(["Wins, %", *(f"{TITLES[game]}, {seats}" for game, seats in TABLES)], rows)


def stalling_grid(figures: dict[str, Figure]) -> str:
    rows = []
    for bot, likeliest, _ in STALLING:
        each = [figures.get(stalling_key(bot, likeliest, seats)) for seats in (1, 2, 3, 4)]
        if alone := each[0]:
            label = f"`{bot}`{', deterministic' * likeliest}"
            capped = (f"{100 * figure['capped']:.1f}" if figure else "" for figure in each)
            rows.append([label, f"{100 * alone['wins']:.1f}", f"{alone['rounds']:.0f}", *capped])
    return table(["In every seat", "Alone: wins, %", "Median rounds", "Capped, %: alone", "2 players", "3", "4"], rows)


def thinking_grid(figures: dict[str, Figure]) -> str:
    def cell(figure: Figure | None) -> str:
        return f"{figure['mean']:.0f} ({figure['simulations']:,})" if figure else ""

    rows = [[f"`{bot}`", *(cell(figures.get(f"thinking {bot} {game}")) for game in TITLES)] for bot in SEARCHES]
    return table(["Mean ms a move (simulations)", *TITLES.values()], rows)


def choosing_grid(figures: dict[str, Figure]) -> str:
    each = [figures.get(f"choosing {game} {seats}") for game, seats in CHOOSING]
    labels = {"learned": "`learned`", "learned-v2": "`learned-v2`", "ratio": "Ratio"}
    rows = [[label, *(f"{figure[key]:.2f}" if figure else "" for figure in each)] for key, label in labels.items()]
    return table(["Median µs a choice", *(f"{TITLES[game]}, {seats}" for game, seats in CHOOSING)], rows)


def stored() -> dict[str, Figure]:
    return json.loads(FIGURES.read_text())


def main(patterns: list[str]) -> None:
    for key, measure in measurements().items():
        if any(fnmatch(key, pattern) for pattern in patterns or ["*"]):
            figure = measure()
            print(key, figure, flush=True)
            figures = stored() | {key: figure}  # Read only now: another core may have been measuring other figures.
            write_atomically(FIGURES, (json.dumps(figures, indent=1, sort_keys=True) + "\n").encode())
    grids = {"strength": strength_grid, "stalling": stalling_grid, "thinking": thinking_grid, "choosing": choosing_grid}
    rewrite_page(DOCS / "strength.md", {name: grid(stored()) for name, grid in grids.items()})


if __name__ == "__main__":
    main(sys.argv[1:])
