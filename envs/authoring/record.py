"""Fixed-size NumPy records, declared as classes so that their fields have names, types and ranges."""

from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]


@dataclass(frozen=True)
class Field:
    dtype: Any
    shape: tuple[int, ...] = ()
    low: int = 0
    high: int | None = None
    saved: bool = True


def field(dtype: Any, *shape: int, low: int = 0, high: int | None = None, saved: bool = True) -> Any:
    """Declare a field of a `Record`.

    Args:
        dtype: Its NumPy type.
        *shape: The lengths of its axes; none for one number.
        low: The least that a saved game may hold there.
        high: The most; by default the type's own limit.
        saved: False for what follows from the options, and is therefore left out of a saved game.

    Returns:
        The declaration, to assign to the field's name.
    """
    return Field(dtype, shape, low, high, saved)


class Record:
    """A fixed-size record, declared with `field`. At run time the values are NumPy records with these fields."""

    def __init_subclass__(cls) -> None:
        if hidden := [name for name in cls.fields() if hasattr(np.record, name)]:
            raise TypeError(f"NumPy's own attributes would hide the fields {hidden} of {cls.__name__}: rename them")

    @classmethod
    @cache
    def fields(cls) -> dict[str, Field]:
        """The declarations by name, those of the base classes first."""
        declared = (item for base in reversed(cls.__mro__) for item in vars(base).items())
        return {name: value for name, value in declared if isinstance(value, Field)}

    @classmethod
    @cache
    def dtype(cls) -> np.dtype[Any]:
        """The NumPy type of one record."""
        return np.dtype([(name, spec.dtype, spec.shape) for name, spec in cls.fields().items()], align=True)

    @classmethod
    def zeros(cls, count: int = 1) -> Array:
        """An array of that many records, all zeros."""
        return np.zeros(count, cls.dtype())


def named(records: Array, row: int = 0) -> Any:
    """One record of an array, with its fields as attributes, for plain Python.

    Args:
        records: An array of a `Record`'s type.
        row: The record's place in it.

    Returns:
        A view: what is written to it goes to the array.
    """
    return records.view(np.recarray)[row]


def copy_records(records: Array) -> Array:
    """A copy made as bytes: NumPy's own goes field by field and is many times slower."""
    return np.frombuffer(bytearray(records.tobytes()), records.dtype)
