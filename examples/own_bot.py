"""A bot of one's own, for both games and any deck: it reads each observation with `setup.decode`.

python examples/own_bot.py
ludogym match beffababbo examples.own_bot:Hoarder greedy --players 2
"""

import argparse
import random
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ludogym

View = dict[str, Any]  # What `setup.decode` gives; docs/positions.md lists the keys.


class Hoarder:
    """Takes what helps it now, keeps the cards that may help it later, and gives the others little."""

    def check(self, setup: ludogym.Setup) -> None:
        """Called whenever the bot is seated. One object plays one game and deck at a time."""
        self.setup = setup
        self.worth = {"facestamp": facestamp_worth, "beffababbo": beffababbo_worth}[setup.game]

    def act(self, observations: NDArray[np.float32], masks: NDArray[np.bool_], seeds: NDArray[np.int64]) -> list[int]:
        return [self.choose(*row) for row in zip(observations, masks, seeds, strict=True)]

    def choose(self, observation: NDArray[np.float32], mask: NDArray[np.bool_], seed: int) -> int:
        view = self.setup.decode(observation)
        legal = np.flatnonzero(mask).tolist()
        # Ties are broken by the row's seed, so a game goes the same way in a batch of any size.
        random.Random(int(seed)).shuffle(legal)
        return max(legal, key=lambda action: self.worth(view, view["actions"][action]))


def facestamp_worth(view: View, move: str) -> float:
    """A move is a card, a feature to wink for, a face to spot, or "pass"."""
    mine = view["missing"][view["me"]]
    cards = view["cards"]
    follower = view["others"][0]

    def wink_worth(feature: str) -> float:
        helped = [view["missing"][other] for other in view["others"] if feature in view["missing"][other]]
        if sum(mine.values()) == 1:
            return 100  # The player's own full face wins alone.
        return -100 if any(sum(face.values()) == 1 for face in helped) else 10 - 8 * len(helped) / len(view["others"])

    def stamps(card: str, top: str, side: str) -> int:
        shared = {feature for colour, feature in cards[card]["marks"] if (colour, feature) in cards[top]["marks"]}
        return len(shared & view["missing"][side].keys())

    if view["phase"] == "wink" and move != "pass":
        return wink_worth(move)
    if move not in cards:
        return 0
    gain = (
        max(0, *map(wink_worth, mine)) if cards[move]["type"] == "wink" else 10 * stamps(move, view["top"], view["me"])
    )
    feeding = sum(copies for card, copies in view["unseen"].items() if stamps(card, move, follower))
    worth_keeping = sum(feature in mine for _, feature in cards[move]["marks"])
    return gain - 30 * feeding / sum(view["unseen"].values()) - worth_keeping


def beffababbo_worth(view: View, move: str) -> float:
    """A move is a card, a character, or "pass"."""
    me = view["me"]
    phase = view["phase"]
    card = view["cards"].get(move)
    if move == "pass":
        return 0
    if phase == "fetch":  # Players keep their best cards, so a hand is better than the deck, for which `me` stands.
        return 0 if move == me else view["hand_sizes"][move]
    if card is None:
        return sum(parcel is not None for parcel in view["columns"][move])
    if phase == "attack":
        return card["value"] if card["owner"] == me else -1
    if phase in ("defend_open", "defend_safe"):
        standing = view["open_defences" if phase == "defend_open" else "safe_defences"][me]
        return -1 if standing[move] else 1
    if phase == "redirect":
        return -1
    return placing_worth(view, card)


def placing_worth(view: View, card: dict[str, Any]) -> float:
    me = view["me"]
    value = card["value"]
    if view["column"] == me:
        worths = {"gift": 3, "courier": 1, "expert": 0.5, "police": 0.5, "bomb": -value}
        return worths.get(card["type"], 0 if card["owner"] == me else -value)
    if card["type"] == "thief":  # It steals for its owner, whoever places it.
        return 2 * value if card["owner"] == me else 1
    return {"gift": -3, "bomb": value, "courier": -0.5}.get(card["type"], 0.2)


def main() -> None:
    parser = argparse.ArgumentParser(description="Play the bot against two of the built-in ones, at both games.")
    parser.add_argument("--games", type=int, default=200, help="games in each match (default 200)")
    games = parser.parse_args().games
    for game, players in (("facestamp", 2), ("beffababbo", 4)):
        for opponent in ("greedy", "random"):
            result = ludogym.match(game, [Hoarder(), *[opponent] * (players - 1)], games=games)
            print(f"Win share at {game}, {players} players, against {opponent}: {result.bots[0].win_share:.3f}")


if __name__ == "__main__":
    main()
