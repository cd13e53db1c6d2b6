"""Helpers for a game's `decode`, which turns an observation back into names and counts."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import MAX_SEATS
from ludogym.envs.errors import LudogymError, shown, whole_number

_Name = TypeVar("_Name")


def decode(setup: Any, reader: Callable[..., dict[str, Any]] | None, observation: Any, seat: int | None) -> Any:
    """Check an observation, and decode it with the game's `reader`. A batch of them gives a list."""
    if reader is None:
        raise LudogymError(f"{setup.game} cannot decode observations: its GameSpec has no decode")
    if seat is not None:
        seat = whole_number("seat", seat, 0, setup.num_players - 1)
    values = _checked(setup, observation.get("observation") if isinstance(observation, Mapping) else observation)
    return reader(setup, values, seat) if values.ndim == 1 else [reader(setup, row, seat) for row in values]


def _checked(setup: Any, observation: Any) -> Array:
    low, high = _bounds(setup)
    try:
        values = np.asarray(observation, np.float32)
    except (TypeError, ValueError, OverflowError):
        raise LudogymError(f"an observation is an array of numbers, not {shown(observation)}") from None
    if values.ndim not in (1, 2) or values.shape[-1] != len(low):
        raise LudogymError(
            f"an observation of {setup.game} with this deck has the shape ({len(low)},), not {values.shape}"
        )
    if not ((low <= values) & (values <= high)).all():
        raise foreign()
    return values


@lru_cache(16)
def _bounds(setup: Any) -> tuple[Array, Array]:
    return setup.layout.bounds(setup.layout.size)


def foreign() -> LudogymError:
    return LudogymError("this game gives no such observation; decode takes one as it came, before any normalising")


def side_names(setup: Any, seat: int | None) -> list[str]:
    """The sides in the order of play, from the viewer's. With no seat, as many as any table has."""
    if seat is None:
        return ["me", *(f"+{places}" for places in range(1, MAX_SEATS))]
    count = len(setup.sides)
    return [setup.sides[(setup.seat_sides[seat] + places) % count] for places in range(count)]


def marked(names: Sequence[_Name], one_hot: Array) -> _Name:
    if (at := int(one_hot.argmax())) >= len(names) or one_hot[at] != 1:
        raise foreign()
    return names[at]


def unscaled(values: Array, unit: float | Array = 1) -> Any:
    """Undo an observation's scaling, and give the whole numbers as nested lists."""
    return np.rint(values.astype(np.float64) / unit).astype(np.int64).tolist()


def present(names: Sequence[str], counts: Sequence[int]) -> dict[str, int]:
    return {name: count for name, count in zip(names, counts, strict=True) if count}
