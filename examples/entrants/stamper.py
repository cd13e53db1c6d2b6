"""An entrant for FaceStamp in Python. It imports nothing of Ludogym's, and plays the card that stamps the most.

ludogym tournament facestamp greedy random --entrants examples/entrants --games 100
"""

import random
from typing import Any


class Stamper:
    def check(self, setup: Any) -> None:
        """Called before the first move, with the game, its options and its deck."""
        self.setup = setup

    def act(self, observations: Any, masks: Any, seeds: Any) -> list[int]:
        """Return one legal action for each row. A row is one game in which this bot is to move."""
        return [self.choose(*row) for row in zip(observations, masks, seeds, strict=True)]

    def choose(self, observation: Any, mask: Any, seed: int) -> int:
        view = self.setup.decode(observation)
        legal = [action for action, allowed in enumerate(mask) if allowed]
        random.Random(int(seed)).shuffle(legal)  # The seed breaks ties, so that a game can be played again.
        return max(legal, key=lambda action: stamps(view, view["actions"][action]))


def stamps(view: dict[str, Any], move: str) -> int:
    """How many stamps a move earns at once. A move is a card, a feature to wink for, a face to spot, or "pass"."""
    missing = view["missing"][view["me"]]
    if move not in view["cards"]:
        return int(move in missing)
    shared = set(view["cards"][move]["marks"]) & set(view["cards"][view["top"]]["marks"])
    return len({feature for _, feature in shared if feature in missing})
