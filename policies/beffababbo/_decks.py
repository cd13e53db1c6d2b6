"""Random decks that a real box of BeffaBabbo might hold, for training one network that plays any deck."""

import numpy as np

from ludogym.envs.beffababbo.cards import CHARACTERS


def random_deck(random: np.random.Generator) -> dict[str, int]:
    """Draw a deck, as the number of copies of each card.

    It has 20 gifts, 2 to 6 experts, 2 to 6 police, 3 to 8 bombs, 3 to 8 couriers, and 1 to 3 thieves for each
    character. The cards' values go up to 4.
    """

    def values(least: int, most: int) -> list[tuple[int, int]]:
        drawn = random.integers(1, random.integers(2, 5) + 1, random.integers(least, most + 1))
        return [(value, count) for value, count in enumerate(np.bincount(drawn).tolist()) if count]

    deck = {"gift": 20, "expert": int(random.integers(2, 7)), "police": int(random.integers(2, 7))}
    deck |= {f"{type} {value}": count for type in ("bomb", "courier") for value, count in values(3, 8)}
    return deck | {f"{character} thief {value}": count for value, count in values(1, 3) for character in CHARACTERS}
