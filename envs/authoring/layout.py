"""An observation's layout: declared once, then used by the compiled code, the bots and the docs."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from ludogym.envs.authoring.record import Array, Field, Record


@dataclass(frozen=True)
class Section(Field):
    meaning: str = ""
    axes: tuple[int | str, ...] = ()
    bounds: tuple[float, float] = (0.0, 1.0)
    secret: bool = False


def section(meaning: str, *axes: int | str, low: float = 0.0, high: float = 1.0, secret: bool = False) -> Any:
    """Declare a slice of the observation, in a `Record`. Compiled code finds its offset in `kit.layout`.

    Args:
        meaning: What it holds, for the docs.
        *axes: Each is a length, or the name of one that `Layout` is given, such as "kinds".
        low: Its least value.
        high: Its greatest.
        secret: Whether it is part of `state()` alone, never of an observation. Secret sections come last.

    Returns:
        The declaration, to assign to the section's name.
    """
    return Section(np.uint16, meaning=meaning, axes=axes, bounds=(low, high), secret=secret)


class Layout:
    """The sections of one deck's observation: `observation[layout["hand"]]`.

    Args:
        declaration: A `Record` whose fields are made by `section`.
        **axes: The length of each named axis.

    Attributes:
        sections: The declarations, by name.
        shapes: Each section's shape.
        slices: Where each lies in the flat vector.
        size: The length of an observation.
        state_size: Its length with the secret sections.
    """

    def __init__(self, declaration: type[Record], **axes: int) -> None:
        self.sections = {name: spec for name, spec in declaration.fields().items() if isinstance(spec, Section)}
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.slices: dict[str, slice] = {}
        self.size = self.state_size = 0
        for name, spec in self.sections.items():
            self.shapes[name] = tuple(axes[axis] if isinstance(axis, str) else axis for axis in spec.axes)
            self.slices[name] = slice(self.state_size, self.state_size + prod(self.shapes[name]))
            self.state_size = self.slices[name].stop
            if not spec.secret:
                self.size = self.state_size

    def __getitem__(self, name: str) -> slice:
        return self.slices[name]

    def offsets(self) -> tuple[int, ...]:
        """Where each section starts."""
        return tuple(part.start for part in self.slices.values())

    def bounds(self, size: int) -> tuple[Array, Array]:
        """The lowest and highest values of the first `size` entries."""
        bounds = np.array([spec.bounds for spec in self.sections.values()], np.float32)
        low, high = np.repeat(bounds, [prod(shape) for shape in self.shapes.values()], axis=0)[:size].T
        return low.copy(), high.copy()

    def split(self, observation: Array) -> dict[str, Array]:
        """Cut an observation into its sections.

        Args:
            observation: One observation or `state()`, or a batch of them.

        Returns:
            Each section that it holds, by name, as a view in that section's shape.
        """
        return {
            name: observation[..., part].reshape(observation.shape[:-1] + self.shapes[name])
            for name, part in self.slices.items()
            if part.stop <= observation.shape[-1]
        }
