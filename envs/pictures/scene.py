"""A picture as data: a few kinds of shape, which `svg` and `raster` both know how to show."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ludogym.envs.authoring.table import NOBODY

INK, PAPER, WHITE, GOLD = "#33283f", "#fff8ea", "#ffffff", "#ffc928"
WIDE = (960, 600)
NARROW = (400, 600)
ONLOOKER = NOBODY  # A viewer who holds no seat, and sees only what is public.
LETTER_WIDTH = 0.58  # Of the font's size, on average. No font is at hand to measure when a scene is made.
_SMALLEST_TEXT = 0.62  # The part of its size down to which `fitted` shrinks a text.
_ARC = 0.5523  # How far a cubic's handles reach to follow a quarter circle.

Point: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class Look:
    """Who is looking, and at what kind of screen.

    Attributes:
        viewer: A seat, -1 for an onlooker who sees no hand, or None for the referee.
        narrow: Whether the screen is a phone's.
        choices: The legal actions, if this viewer is asked and may know it.
        labels: Who takes each seat.
        awaited: The seat that a shared screen is being passed to.
    """

    viewer: int | None = None
    narrow: bool = False
    choices: frozenset[int] = frozenset()
    labels: Sequence[str] = ()
    awaited: int | None = None

    @property
    def size(self) -> tuple[int, int]:
        """The picture's width and height."""
        return NARROW if self.narrow else WIDE

    def offered(self, action: int) -> int | None:
        """The action if it is among the choices, else None."""
        return int(action) if action in self.choices else None


@dataclass(frozen=True)
class Path:
    """SVG path data, with the absolute commands M, L, Q, C and Z only. Colours are "#rrggbb"."""

    data: str
    fill: str | None = None
    stroke: str | None = None
    width: float = 2


@dataclass(frozen=True)
class Text:
    """One line, centred on y."""

    text: str
    x: float
    y: float
    size: float
    fill: str = INK
    anchor: str = "middle"  # Or "start", or "end".


@dataclass(frozen=True)
class Group:
    """Shapes that are scaled, turned and moved together. All the fields after `turn` matter only in a browser."""

    shapes: tuple[Shape, ...]
    x: float = 0
    y: float = 0
    scale: float = 1
    turn: float = 0  # Degrees, clockwise.
    action: int | None = None  # What a click on it plays.
    label: str = ""  # For screen readers and tooltips.
    effect: str = ""  # "pop", "flip", "nod" or "dim".
    origin: Point | None = None  # Where it flies in from, in the same coordinates as x and y.


Shape: TypeAlias = Path | Text | Group


@dataclass(frozen=True)
class Scene:
    """A picture, as a game's `draw` returns it.

    Attributes:
        width: In pixels.
        height: In pixels.
        background: Its colour.
        shapes: Paths, texts and groups from `ludogym.envs.pictures.scene`, back to front.
    """

    width: int
    height: int
    background: str
    shapes: tuple[Shape, ...]

    def actions(self) -> set[int]:
        """The actions that have a place to click."""
        return {group.action for group in _groups(self.shapes) if group.action is not None}


def _groups(shapes: Iterable[Shape]) -> Iterator[Group]:
    for shape in shapes:
        if isinstance(shape, Group):
            yield shape
            yield from _groups(shape.shapes)


def at(x: float, y: float, *shapes: Shape, scale: float = 1, turn: float = 0) -> Group:
    return Group(shapes, x, y, scale, turn)


def number(value: float) -> str:
    return f"{round(float(value), 2) + 0:g}"


def _data(*parts: str | float) -> str:
    return " ".join(part if isinstance(part, str) else number(part) for part in parts)


def oval(
    x: float, y: float, rx: float, ry: float, fill: str | None, stroke: str | None = None, width: float = 2
) -> Path:
    a, b = rx * _ARC, ry * _ARC
    data = _data(
        *("M", x + rx, y),
        *("C", x + rx, y + b, x + a, y + ry, x, y + ry),
        *("C", x - a, y + ry, x - rx, y + b, x - rx, y),
        *("C", x - rx, y - b, x - a, y - ry, x, y - ry),
        *("C", x + a, y - ry, x + rx, y - b, x + rx, y, "Z"),
    )
    return Path(data, fill, stroke, width)


def disc(x: float, y: float, radius: float, fill: str | None, stroke: str | None = None, width: float = 2) -> Path:
    return oval(x, y, radius, radius, fill, stroke, width)


def box(
    x: float, y: float, w: float, h: float, radius: float, fill: str | None, stroke: str | None = None, width: float = 2
) -> Path:
    """A rounded rectangle, centred on x and y."""
    left = x - w / 2
    top = y - h / 2
    right = x + w / 2
    bottom = y + h / 2
    r = min(radius, w / 2, h / 2)
    k = r * (1 - _ARC)
    data = _data(
        *("M", left + r, top),
        *("L", right - r, top, "C", right - k, top, right, top + k, right, top + r),
        *("L", right, bottom - r, "C", right, bottom - k, right - k, bottom, right - r, bottom),
        *("L", left + r, bottom, "C", left + k, bottom, left, bottom - k, left, bottom - r),
        *("L", left, top + r, "C", left, top + k, left + k, top, left + r, top, "Z"),
    )
    return Path(data, fill, stroke, width)


def polygon(points: Iterable[Point], fill: str | None, stroke: str | None = None, width: float = 2) -> Path:
    return Path("M " + " L ".join(_data(*point) for point in points) + " Z", fill, stroke, width)


def star(
    spikes: int, outer: float, inner: float, fill: str | None, stroke: str | None = None, width: float = 2
) -> Path:
    """Centred on the origin, with a spike on top."""
    corners = [(inner if step % 2 else outer, step * math.pi / spikes) for step in range(2 * spikes)]
    return polygon([(r * math.sin(angle), -r * math.cos(angle)) for r, angle in corners], fill, stroke, width)


def line(data: str, stroke: str = INK, width: float = 2) -> Path:
    return Path(data, None, stroke, width)


def fitted(text: str, x: float, y: float, size: float, room: float, fill: str = INK, anchor: str = "middle") -> Text:
    """Text that stays within the width `room`. It shrinks, and if it would become too small, its end is cut off."""
    kept = len(text)
    shortened = text
    while len(shortened) > 3 and _text_width(shortened) * size * _SMALLEST_TEXT > room:
        kept -= 1
        shortened = f"{text[:kept]}.."
    return Text(shortened, x, y, min(size, room / max(LETTER_WIDTH, _text_width(shortened))), fill, anchor)


def _text_width(text: str) -> float:
    """A generous estimate, in units of the font's size. A name may be all wide letters, so the average will not do."""
    return max(LETTER_WIDTH * len(text), sum(map(_letter_width, text)))


def _letter_width(letter: str) -> float:
    if unicodedata.category(letter) == "So":  # Emoji.
        return 1.3
    if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF":
        return 1.05
    if not letter.isascii():
        return 1.05 if letter.isupper() else 0.8
    if letter in " .,:;!'Ifijlrt":
        return 0.33
    return 0.8 if letter.isupper() else LETTER_WIDTH


def mix(colour: str, other: str, part: float) -> str:
    """The colour, moved that part of the way to another. Nothing is transparent, so that both outputs agree."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(one + (two - one) * part) for one, two in pairs).hex()
