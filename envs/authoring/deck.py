"""Checking a deck, which is a count of copies for each card's name."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from ludogym.envs._io.deck_file import read_rows
from ludogym.envs._io.text_files import shown_path
from ludogym.envs.errors import LudogymError, shown, whole_number

DeckOption: TypeAlias = Mapping[str, int] | str | os.PathLike[str] | None

MAX_CARDS = 250
MAX_ROWS = 2000
MAX_NAME = 1000


def load_deck(deck: DeckOption, default: Mapping[str, int], card_name: Callable[[str], str]) -> dict[str, int]:
    """Read a game's `deck` option, in its `configure`.

    Args:
        deck: The path of a CSV file, a mapping of card names to counts, or None.
        default: The deck that None stands for.
        card_name: Gives the one spelling of a card that a user typed, and raises `LudogymError` for an unknown one.

    Returns:
        The count of each card by its one spelling. Cards with a count of 0 are left out.

    Raises:
        LudogymError: The deck cannot be read, lists a card twice or has over 250 cards. A file's message has the line.
    """
    if deck is None:
        return dict(default)
    if isinstance(deck, Mapping):
        return _counted(((None, name, count) for name, count in deck.items()), card_name)
    if not isinstance(deck, str | os.PathLike) or not (path := os.fsdecode(deck)):
        raise LudogymError(
            f"deck must be a CSV file's path or map card names to counts, not {shown(deck)}", subject="deck"
        )
    try:
        return _counted(read_rows(Path(path), card_name), card_name)
    except LudogymError as error:
        raise LudogymError(f"the deck {shown_path(path)}: {error}", subject="deck") from None


def _counted(rows: Iterable[tuple[int | None, Any, Any]], card_name: Callable[[str], str]) -> dict[str, int]:
    """Count the cards. A row holds its line number if it comes from a file, a card's name and a count."""
    counts: dict[str, int] = {}
    places: dict[str, str] = {}
    for line, typed, count in rows:
        try:
            if not isinstance(typed, str) or len(typed) > MAX_NAME:
                raise LudogymError(f"a card's name must be text of at most {MAX_NAME:,} characters, not {shown(typed)}")
            name = card_name(typed)
            if name in counts:  # Refused, since it could mean to add, to replace, or another card.
                raise LudogymError(f"'{name}' is already listed {places[name]}; list it once, with its whole count")
            if len(counts) == MAX_ROWS:
                raise LudogymError(f"a deck may list at most {MAX_ROWS:,} names")
            counts[name] = whole_number(f"the count of {shown(typed)}", count, 0, MAX_CARDS)
            places[name] = f"on line {line}" if line else f"as {shown(typed)}"
        except LudogymError as error:
            raise LudogymError(f"line {line}: {error}" if line else str(error)) from None
    if (total := sum(counts.values())) > MAX_CARDS:
        raise LudogymError(f"it has {total:,} cards; the limit for a deck is {MAX_CARDS}")
    return {name: count for name, count in counts.items() if count}
