"""A lens turns an observation into what a player would note about the position, and about each legal move.

A network that reads those notes scores every move with the same weights, so what it learns of one card, colour or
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
MAX_NOTE = 1000.0  # No note of a true observation is larger, either side of zero.


@stub
def take_notes(kit: Any, seen: Array, mask: Array, position: Array, moves: Array) -> int:  # type: ignore[empty-body]
    """Write the position's notes, and those of each legal move in turn. Returns how many the position has."""


@dataclass(frozen=True)
class Lens:
    """Saved weights depend on every note, so a released lens never changes: a better one takes the next number."""

    take_notes: Callable[[Any, Array, Array, Array, Array], int]
    position_notes: int
    move_notes: int

    def __post_init__(self) -> None:
        whole_number("position_notes", self.position_notes, 1, MAX_POSITION_NOTES)
        whole_number("move_notes", self.move_notes, 1, MAX_MOVE_NOTES)


@intrinsic
def note(typing: Any, out: Any, at: Any, values: Any) -> Any:
    """Write a tuple of numbers of any types from `out[at]` on, and return the place after them."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        store = context.get_function(operator.setitem, types.void(out, types.uintp, out.dtype))
        place = arguments[1]
        for value, kind in zip(cgutils.unpack_tuple(builder, arguments[2]), values, strict=True):
            store(builder, (arguments[0], place, context.cast(builder, value, kind, out.dtype)))
            place = builder.add(place, cgutils.intp_t(1))
        return place

    return types.intp(out, types.intp, values), build
