"""FaceStamp's drawings: features, cards and faces. Each is centred on the origin."""

import math
from collections.abc import Sequence
from functools import cache

from ludogym.envs.facestamp.cards import COLOURS, FEATURES, Card, Type
from ludogym.envs.pictures.scene import (
    GOLD,
    INK,
    PAPER,
    WHITE,
    Group,
    Path,
    Shape,
    at,
    box,
    disc,
    fitted,
    line,
    mix,
    oval,
    polygon,
    star,
)
from ludogym.envs.pictures.widgets import blank_card

EYE, EAR, NOSE, MOUTH = range(len(FEATURES))
PAINTS = ("#e5484d", "#2fa457", "#2f7de1", "#e8b90c", "#f2801e", "#8e55d6", "#ee6fb4", "#94643c")
SKINS = ("#ffd6b0", "#b97f55", "#f3bd8a", "#dca06f")
HAIRS = ("#d9642b", "#38263a", "#f0c040", "#6b4226")
SPOT = "#e0263c"
MOST_SPOTS = 24

# Each colour has its own sign, for those who cannot tell the colours apart.
_SIGNS = (
    Path("M 0 9 C -16 -2 -7 -14 0 -5 C 7 -14 16 -2 0 9 Z", WHITE),
    polygon([(0, -9), (10, 8), (-10, 8)], WHITE),
    box(0, 0, 16, 16, 2, WHITE),
    star(5, 11, 5, WHITE),
    polygon([(0, -11), (8, 0), (0, 11), (-8, 0)], WHITE),
    Path("M 5 -10 C -14 -10 -14 10 5 10 C -4 5 -4 -5 5 -10 Z", WHITE),
    disc(0, 0, 7, None, WHITE, 4),
    line("M -7 -7 L 7 7 M 7 -7 L -7 7", WHITE, 5),
)
_OUTLINES = (
    "M -30 0 Q 0 -36 30 0 Q 0 34 -30 0 Z",
    "M -14 -16 C -10 -36 24 -32 22 -6 C 21 8 10 11 7 20 C 3 33 -16 30 -14 16 Z",
    "M -7 -24 Q 0 -30 7 -24 Q 9 -6 14 2 C 28 4 27 22 13 20 Q 0 30 -13 20 C -27 22 -28 4 -14 2 Q -9 -6 -7 -24 Z",
    "M -31 -13 Q 0 -5 31 -13 C 27 28 -27 28 -31 -13 Z",
)
_HAIRDOS = (
    "M -45 -24 C -50 -52 -26 -62 -14 -58 L -12 -68 L 0 -59 L 9 -69 L 14 -57 C 34 -60 50 -46 45 -24 Q 34 -42 16 -38 "
    "L 10 -44 L 0 -36 L -10 -44 L -18 -37 Q -36 -42 -45 -24 Z",
    "M -46 -22 C -64 -30 -56 -52 -42 -50 C -42 -68 -20 -72 -14 -62 C -6 -74 10 -74 16 -62 C 26 -72 44 -66 42 -50 "
    "C 58 -52 64 -30 46 -22 Q 38 -40 22 -36 Q 12 -46 0 -38 Q -12 -46 -22 -36 Q -38 -40 -46 -22 Z",
    "M -47 -18 C -58 -72 58 -72 47 -18 Q 36 -30 20 -46 Q -6 -30 -36 -33 Z",
    "M -46 -22 C -48 -48 -30 -56 -13 -57 C -22 -78 22 -78 13 -57 C 30 -56 48 -48 46 -22 Q 16 -32 0 -47 "
    "Q -16 -32 -46 -22 Z",
)


@cache
def feature(which: int, skin: str = SKINS[0]) -> Group:
    """An eye, an ear, a nose or a mouth, about 60 units across."""
    outline = _OUTLINES[which]
    parts: tuple[Shape, ...]
    if which == EYE:
        lashes = line("M -17 -13 L -21 -20 M 0 -18 L 0 -26 M 17 -13 L 21 -20", INK, 3)
        iris = disc(0, 0, 12.5, "#6b5a8a"), disc(0, 0, 7.5, INK), disc(4, -4, 3.2, WHITE)
        parts = (Path(outline, WHITE, INK, 3), *iris, lashes)
    elif which == EAR:
        folds = line("M -4 -13 C 2 -24 15 -18 11 -4 M -4 -4 C 6 -4 6 9 -4 11", INK, 3)
        parts = (Path(outline, mix(skin, SPOT, 0.18), INK, 3), folds)
    elif which == NOSE:
        parts = (Path(outline, mix(skin, SPOT, 0.3), INK, 3), oval(-10, 14, 4, 2.8, INK), oval(10, 14, 4, 2.8, INK))
    else:
        teeth = Path("M -26 -11 Q 0 -5 26 -11 L 23 -2 Q 0 4 -23 -2 Z", WHITE)
        tongue = Path("M -13 14 Q 0 2 13 14 Q 0 21 -13 14 Z", "#ff8f9e")
        parts = (Path(outline, "#6d1f36"), teeth, tongue, line(outline, INK, 3))
    return at(0, 0, *parts)


def _smiley(kind: Type) -> Group:
    if kind == Type.WINK:
        looks = line("M 5 -7 Q 12 -14 19 -7 M -15 8 Q 0 24 16 7", INK, 3.5)
        return at(0, 0, disc(0, 0, 30, "#ffe066", INK, 3), oval(-11, -8, 4, 6, INK), looks)
    dots = (disc(x, y, 3.8, SPOT) for x, y in ((-19, 4), (-13, 17), (18, 5), (0, -20), (14, 18), (1, 1), (16, -16)))
    eyes = disc(-10, -8, 3.5, INK), disc(9, -8, 3.5, INK)
    return at(0, 0, disc(0, 0, 30, SKINS[0], INK, 3), *dots, *eyes, line("M -7 14 Q -3 9 0 13 Q 3 17 7 12", INK, 3))


def _panel(colour: int, art: Shape, name: str) -> tuple[Shape, ...]:
    """A card's whole front in one colour."""
    signs = (at(x, -47, _SIGNS[colour], scale=0.9) for x in (-29, 29))
    ground = box(0, -10, 88, 104, 8, PAINTS[colour])
    return ground, *signs, disc(0, -1, 37, mix(PAINTS[colour], WHITE, 0.75)), at(0, -1, art), _name(name)


def _name(name: str) -> Shape:
    return fitted(name, 0, 54, 16, 92)


def _marks(marks: Sequence[tuple[int, int]]) -> list[Shape]:
    """Several marks, each in a cell of its colour."""
    columns = math.ceil(math.sqrt(len(marks) / 3))
    rows = math.ceil(len(marks) / columns)
    width, height = 90 / columns, 126 / rows
    scale = min(width / 88, height / 62)
    shapes: list[Shape] = []
    for index, (which, colour) in enumerate(marks):
        x, y = (index % columns + 0.5) * width - 45, (index // columns + 0.5) * height - 63
        shapes.append(box(x, y, width - 2, height - 2, 8 * scale, PAINTS[colour]))
        light = disc(11, 0, 28, mix(PAINTS[colour], WHITE, 0.75))
        sign = at(-30, -16, _SIGNS[colour], scale=0.9)
        shapes.append(at(x, y, light, at(11, 0, feature(which), scale=0.78), sign, scale=scale))
    return shapes


def _joker(which: int, colours: Sequence[int]) -> list[Shape]:
    width = 88 / len(colours)
    shapes: list[Shape] = []
    for index, colour in enumerate(colours):
        x = (index + 0.5) * width - 44
        shapes += [box(x, -10, width, 104, 3, PAINTS[colour]), at(x, -50, _SIGNS[colour], scale=min(0.8, width / 24))]
    return [*shapes, at(0, 0, star(12, 41, 34, PAPER, INK, 2), at(0, 0, feature(which), scale=0.9)), _name("joker")]


@cache
def card_front(card: Card, colours: tuple[int, ...] = (0, 1, 2)) -> Group:
    """A card, face up. `colours` are the deck's, which a joker shows."""
    front: Sequence[Shape]
    if card.type == Type.JOKER:
        front = _joker(card.feature, colours)
    elif card.type != Type.MARKED:
        front = _panel(card.colour, _smiley(card.type), card.type.name.lower())
    elif card.size == 1:
        which, colour = card.marks[0]
        front = _panel(colour, feature(which), f"{COLOURS[colour]} {FEATURES[which]}")
    else:
        front = _marks(card.marks)
    return Group((blank_card(), *front), label=card.name)


@cache
def card_back() -> Group:
    handle = Path("M -7 2 L -5 -12 C -20 -34 20 -34 5 -12 L 7 2 Z", GOLD)
    stamp = handle, box(0, 9, 46, 14, 4, GOLD), box(0, 22, 40, 6, 2, WHITE)
    return at(0, 0, blank_card(), box(0, 0, 88, 124, 8, "#5b4a9e"), disc(0, 0, 37, "#473a80"), *stamp)


def face(seat: int, stamps: Sequence[int], spots: int = 0, fresh: int = 0) -> Group:
    """A face, about 140 units across. A missing feature is pale; `fresh` has a bit for each one just stamped."""
    skin = SKINS[seat]

    def stamped(which: int, copy: int, x: float, y: float, scale: float, turn: float = 0) -> Group:
        if stamps[which] <= copy:
            pale = Path(_OUTLINES[which], None, mix(skin, INK, 0.16), 2.5)
            return at(x, y, pale, scale=scale, turn=turn)
        if fresh >> which & 1 and stamps[which] == copy + 1:
            return Group((star(10, 46, 34, GOLD), feature(which, skin)), x, y, scale, turn, effect="pop")
        return at(x, y, feature(which, skin), scale=scale, turn=turn)

    # The golden angle scatters any number of spots evenly over the cheeks and brow.
    rings = [(0.6 + 2.4 * index, 36 + 3 * (index % 3)) for index in range(min(3 * spots, MOST_SPOTS))]
    return at(
        0,
        0,
        stamped(EAR, 0, -55, 0, 0.66, 180),
        stamped(EAR, 1, 55, 0, 0.66),
        oval(0, 0, 49, 54, skin, INK, 2.5),
        Path(_HAIRDOS[seat], HAIRS[seat], INK, 2.5),
        *(disc(reach * math.cos(angle), 4 + reach * math.sin(angle), 3.4, SPOT) for angle, reach in rings),
        stamped(EYE, 0, -21, -13, 0.58),
        stamped(EYE, 1, 21, -13, 0.58),
        stamped(NOSE, 0, 0, 7, 0.46),
        stamped(MOUTH, 0, 0, 34, 0.66),
    )
