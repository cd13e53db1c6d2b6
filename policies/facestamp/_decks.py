"""Decks that a real box of FaceStamp might hold."""

from collections import Counter

import numpy as np

from ludogym.envs.facestamp.cards import COLOURS, FEATURES


def random_deck(random: np.random.Generator) -> dict[str, int]:
    """2 to 5 colours; 2 to 4 copies of each mark; 4 to 24 cards with two marks; 0 to 2 of each special card."""
    colours = COLOURS[: random.choice([2, 3, 3, 3, 4, 4, 4, 5])]
    marks = [f"{colour} {feature}" for feature in FEATURES for colour in colours]
    deck = Counter(dict.fromkeys(marks, int(random.integers(3 if len(colours) == 2 else 2, 5))))
    for _ in range(random.integers(4, 25)):
        deck[" + ".join(marks[mark] for mark in sorted(random.choice(len(marks), 2, replace=False)))] += 1
    for special, names in (("joker", FEATURES), ("wink", colours), ("pustule", colours)):
        deck.update(dict.fromkeys((f"{name} {special}" for name in names), int(random.choice([0, 1, 1, 1, 2]))))
    return dict(+deck)
