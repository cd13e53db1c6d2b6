"""The numbered evaluation suites. Each is a JSON file in this folder, which never changes once it is released.

A suite lists each game's tasks. A *task* is one match: a number of players, an opponent in all the other seats, a deck,
a seed and a number of games. The file also stores how the two *anchors*, the bots that score 0 and 100, did in that
match. `python -m benchmarks.anchors` plays those matches again.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

from ludogym.arena._stats.tally import Estimate
from ludogym.envs.authoring.words import listing
from ludogym.envs.errors import LudogymError, one_of
from ludogym.envs.registry import find_game

SUITES = ("v1",)
ZERO, HUNDRED = "random", "learned-v3"  # The anchors.


class Task(NamedTuple):
    """One match of a suite."""

    players: int
    opponent: str
    games: int
    seed: int
    deck: dict[str, int] | None  # None is the game's default deck.
    anchors: dict[str, Estimate]  # Each anchor's share of the wins.

    @property
    def options(self) -> dict[str, Any]:
        return {"num_players": self.players, **({} if self.deck is None else {"deck": self.deck})}


class Suite(NamedTuple):
    """One game's part of a suite."""

    name: str
    game: str
    tasks: list[Task]  # These use the default deck, and make the score.
    deck_tasks: list[Task]  # These use unseen decks, and are scored apart.


def suite_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.json")


def load_suite(name: Any, game: Any) -> Suite:
    """Read a game's tasks. A game that the suite does not cover is refused."""
    name = one_of("suite", name, SUITES)
    game = find_game(game).name
    games = json.loads(suite_path(name).read_bytes())["games"]
    if game not in games:
        raise LudogymError(
            f"suite {name} covers {listing(list(games))}, and has no tasks for {game}. Play a match or a tournament "
            "against bots of your choice instead",
            subject="game",
        )
    tasks = [
        Task(**{"deck": None} | task | {"anchors": {bot: Estimate(*share) for bot, share in task["anchors"].items()}})
        for task in games[game]
    ]
    return Suite(name, game, [task for task in tasks if not task.deck], [task for task in tasks if task.deck])
