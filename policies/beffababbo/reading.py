"""Helpers that read a BeffaBabbo observation, for the compiled bots and feature extractors.

In this package `seen` is an observation, and characters are counted from the observer's own, which is ME. A *parcel* is
a face-down card. Each character has a column of them, and each row is placed by one character. A *dummy* is a character
with no player, whose parcels come from the deck.
"""

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.beffababbo.state import CIRCLE, FEW, MANY, OWNER_AT, ROWS, VALUE_AT, Kit

ME = 0


@rule
def which(seen: Array, start: int, length: int) -> int:
    """The index of the 1 in the one-hot section that begins at `start`, or 0 if there is none."""
    found = 0
    for place in range(length):
        found = place if seen[start + place] else found
    return found


@rule
def gifts_won(kit: Kit, seen: Array, character: int) -> float:
    """How many gifts a character has won."""
    return seen[kit.layout.won + character] / MANY


@rule
def is_filled(kit: Kit, seen: Array, column: int, row: int) -> bool:
    """Whether a parcel lies in this slot."""
    return seen[kit.layout.filled + column * ROWS + row] > 0


@rule
def standing(kit: Kit, seen: Array, zone: int, character: int, defence: int) -> float:
    """How many experts (`defence` 0) or police (`defence` 1) stand in a character's Open or Safe zone."""
    return seen[kit.layout.defences + (zone * CIRCLE + character) * 2 + defence] / FEW


@rule
def chosen_thief(kit: Kit, seen: Array) -> tuple[float, int]:
    """The value and the character of the thief whose target is being chosen."""
    return seen[kit.layout.thief + VALUE_AT] / FEW, which(seen, kit.layout.thief + OWNER_AT, CIRCLE)
