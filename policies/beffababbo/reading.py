"""Reading a BeffaBabbo observation. Characters are counted from the reader's, which is ME."""

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.beffababbo.state import CIRCLE, FEW, MANY, OWNER_AT, ROWS, VALUE_AT, Kit

ME = 0


@rule
def which(seen: Array, start: int, length: int) -> int:
    """The place of the 1 in a one-hot section."""
    found = 0
    for place in range(length):
        found = place if seen[start + place] else found
    return found


@rule
def gifts_won(kit: Kit, seen: Array, character: int) -> float:
    return seen[kit.layout.won + character] / MANY


@rule
def is_filled(kit: Kit, seen: Array, column: int, row: int) -> bool:
    return seen[kit.layout.filled + column * ROWS + row] > 0


@rule
def standing(kit: Kit, seen: Array, zone: int, character: int, defence: int) -> float:
    """How many experts (defence 0) or police (1) stand in a zone."""
    return seen[kit.layout.defences + (zone * CIRCLE + character) * 2 + defence] / FEW


@rule
def chosen_thief(kit: Kit, seen: Array) -> tuple[float, int]:
    """The value and the character of the thief whose target is being chosen."""
    return seen[kit.layout.thief + VALUE_AT] / FEW, which(seen, kit.layout.thief + OWNER_AT, CIRCLE)
