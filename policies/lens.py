"""A lens is a feature extractor: it turns an observation into features of the position and of each legal move.

A network that reads those features scores every move with the same weights, so what it learns of one card, colour or
opponent holds for the others.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ludogym.envs.authoring.compiler import stub
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import whole_number

MAX_POSITION_NOTES = 256
MAX_MOVE_NOTES = 128
MAX_NOTE = 1000.0  # No feature of a true observation is larger, either side of zero.


@stub
def take_notes(kit: Any, seen: Array, mask: Array, position: Array, moves: Array) -> int:  # type: ignore[empty-body]
    """Write the position's features, and those of each legal move in turn. Returns how many the position has."""


@dataclass(frozen=True)
class Lens:
    """What a network reads in place of a game's observation: features of the position, and of each legal move.

    One small network scores every move from them, so it learns far sooner, and plays any deck if no feature names a
    card. List a game's lenses in its `ScriptedBots`. Saved weights depend on every feature, so a released lens never
    changes: a better one takes the next number.

    Attributes:
        take_notes: A compiled rule `(kit, observation, mask, position, moves) -> int`. It writes the position's
            features into `position`, and those of each legal action, one action after another, into `moves`. It
            returns `position_notes`. No feature may be beyond 1,000, either side of zero.
        position_notes: How many features a position has, at most 256.
        move_notes: How many a move has, at most 128.
        integers: Whether its networks play in 16-bit integers, which is quicker. Features are then rounded to
            multiples of 1/512, and should stay within about 10 of zero.
    """

    take_notes: Callable[[Any, Array, Array, Array, Array], int]
    position_notes: int
    move_notes: int
    integers: bool = False

    def __post_init__(self) -> None:
        whole_number("position_notes", self.position_notes, 1, MAX_POSITION_NOTES)
        whole_number("move_notes", self.move_notes, 1, MAX_MOVE_NOTES)


@intrinsic
def note(typing: Any, out: Any, at: Any, values: Any) -> Any:
    """Write a tuple of numbers of any types from `out[at]` on, and return the index after them."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        store = context.get_function(operator.setitem, types.void(out, types.uintp, out.dtype))
        place = arguments[1]
        for value, kind in zip(cgutils.unpack_tuple(builder, arguments[2]), values, strict=True):
            store(builder, (arguments[0], place, context.cast(builder, value, kind, out.dtype)))
            place = builder.add(place, cgutils.intp_t(1))
        return place

    return types.intp(out, types.intp, values), build
