"""Whether reviews can be believed: `python -m benchmarks.review` rewrites the tables of docs/analysis.md."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import ludogym
from benchmarks.pages import DOCS, rewrite_page, table
from ludogym.arena import Review

SEED = 20261226
BOTS = ("random", "greedy", "expert", "learned", "master")
BANDS = (0, 0.2, 0.4, 0.6, 0.8, 1)
SEATS = {"facestamp": 2, "beffababbo": 4}


def recorded(game: str, bot: str, games: int, seed: int) -> list[ludogym.GameRecord]:
    """The bot, labelled, against `learned`."""
    with tempfile.TemporaryDirectory() as folder:
        bots = [f"judged={bot}", *["learned"] * (SEATS[game] - 1)]
        ludogym.match(game, bots, games, seed, Path(folder, "games.jsonl"), paired=False)
        return ludogym.read_records(Path(folder, "games.jsonl"))


def judged(game: str, bot: str, games: int) -> str:
    reviews: list[Review] = [
        ludogym.review(record, seats=[record.bots.index("judged")]) for record in recorded(game, bot, games, SEED)
    ]
    moves = [move for review in reviews for move in review.moves if not move.forced]
    loss = np.mean([move.signed_loss for move in moves])
    flagged = np.mean([move.mistake for move in moves])
    return f"{100 * loss:.2f} points; {flagged:.1%} of {len(moves):,}"


def calibration(game: str, games: int) -> list[str]:
    """One position from each game, so that the results are independent."""
    random = np.random.default_rng(SEED)
    said = []
    came = []
    for record in recorded(game, "learned", games, SEED + 1):
        position, action = (decisions := record.decisions())[random.integers(len(decisions))]
        said += [move.win_chance for move in ludogym.analyse(position, "master:128") if move.action == action]
        came.append(record.shares[record.setup.seat_sides[position.current_player or 0]])
    bands = np.digitize(said, BANDS[1:-1])
    picked = (np.array([said, came])[:, bands == band] for band in range(len(BANDS) - 1))
    return [f"{part[0].mean():.0%}, {part[1].mean():.0%} ({part.shape[1]:,})" for part in picked]


def seconds(game: str, players: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        ludogym.match(game, ["learned"] * players, 4, SEED, Path(folder, "games.jsonl"), paired=False)
        spent = []
        for record in ludogym.read_records(Path(folder, "games.jsonl")):
            began = time.process_time()
            ludogym.review(record)
            spent.append(time.process_time() - began)
    return f"{np.mean(spent):.1f} (at most {max(spent):.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=24, help="reviewed games of each bot")
    parser.add_argument("--positions", type=int, default=2000, help="positions for the calibration")
    arguments = parser.parse_args()
    names = ["FaceStamp, 2 players", "BeffaBabbo, 4 players"]
    losses = [[f"`{bot}`", *(judged(game, bot, arguments.games) for game in SEATS)] for bot in BOTS]
    bands = [[name, *calibration(game, arguments.positions)] for name, game in zip(names, SEATS, strict=True)]
    tables = [("facestamp", 2), ("facestamp", 4), ("beffababbo", 4)]
    texts = {
        "losses": table(["Mean loss a choice; choices flagged", *names], losses),
        "calibration": table(["Said, came true (positions)", *(f"{100 * low:.0f}% up" for low in BANDS[:-1])], bands),
        "seconds": table(
            ["", names[0], "FaceStamp, 4 players", names[1]],
            [["CPU seconds to review a game", *(seconds(*each) for each in tables)]],
        ),
    }
    rewrite_page(DOCS / "analysis.md", texts)


if __name__ == "__main__":
    main()
