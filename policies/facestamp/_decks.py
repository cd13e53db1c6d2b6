"""Random decks that a real box of FaceStamp might hold, for training one network that plays any deck."""

from collections import Counter

import numpy as np

from ludogym.envs.facestamp.cards import COLOURS, FEATURES


def random_deck(random: np.random.Generator) -> dict[str, int]:
    """Draw a deck, as the number of copies of each card.

    It has 2 to 5 colours, 2 to 4 copies of each single mark, 4 to 24 cards with two marks, and 0 to 2 copies of each
    joker, wink and pustule.
    """
    colours = COLOURS[: random.choice([2, 3, 3, 3, 4, 4, 4, 5])]
    marks = [f"{colour} {feature}" for feature in FEATURES for colour in colours]
    deck = Counter(dict.fromkeys(marks, int(random.integers(3 if len(colours) == 2 else 2, 5))))
    for _ in range(random.integers(4, 25)):
        deck[" + ".join(marks[mark] for mark in sorted(random.choice(len(marks), 2, replace=False)))] += 1
    for special, names in (("joker", FEATURES), ("wink", colours), ("pustule", colours)):
        deck.update(dict.fromkeys((f"{name} {special}" for name in names), int(random.choice([0, 1, 1, 1, 2]))))
    return dict(+deck)
