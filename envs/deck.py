"""A deck is data: how many there are of each card, by name."""

from collections import Counter
from collections.abc import Callable, Mapping
from os import PathLike
from typing import TypeAlias

from ludogym.envs.errors import LudogymError, shown, whole_number

DeckOption: TypeAlias = Mapping[str, int] | str | PathLike[str] | None

MAX_CARDS = 250


def load_deck(deck: DeckOption, default: Mapping[str, int], card_name: Callable[[str], str]) -> dict[str, int]:
    """The `deck` option as counts by each card's one spelling, with the absent cards left out."""
    if deck is None:
        return dict(default)
    if not isinstance(deck, Mapping):
        raise LudogymError(f"deck must be a CSV file's path or map card names to counts, not {shown(deck)}")
    counts: Counter[str] = Counter()
    for name, count in deck.items():
        if not isinstance(name, str):
            raise LudogymError(f"a card's name must be text, not {shown(name)}")
        counts[card_name(name)] += whole_number(f"the count of {shown(name)}", count, 0, MAX_CARDS)
    if counts.total() > MAX_CARDS:
        raise LudogymError(f"the deck has {counts.total():,} cards; the limit is {MAX_CARDS}")
    return dict(+counts)
