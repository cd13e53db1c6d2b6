"""What every card table has: cards, piles, counters, and the glow of a move that can be made."""

import math
from dataclasses import replace
from typing import Any

from ludogym.envs.authoring.table import NO_EVENT, Status
from ludogym.envs.pictures.scene import GOLD, INK, WHITE, Group, Path, Point, Shape, Text, at, box, disc, fitted, mix

CARD_W, CARD_H = 100, 136
LIFT = 10


def latest_event(state: Any) -> int:
    """The event to show. A game that waits, or was forfeited, may still hold an old one."""
    return NO_EVENT if state.status == Status.ASKING or state.forfeited else int(state.event)


def has_won(state: Any, side: int) -> bool:
    return bool(state.winners >> side & 1)


def blank_card(fill: str = WHITE) -> Path:
    return box(0, 0, CARD_W, CARD_H, 12, fill, INK, 2.5)


def glow(width: float, height: float, radius: float = 16) -> Path:
    return box(0, 0, width + 9, height + 9, radius, None, GOLD, 7)


def counter(x: float, y: float, text: object, radius: float = 15, fill: str = INK, ink: str = WHITE) -> Group:
    return at(x, y, disc(0, 0, radius, fill, WHITE, 2), fitted(str(text), 0, 0, radius * 1.2, radius * 1.8, ink))


def tag(x: float, y: float, text: str, size: float = 15, fill: str = GOLD, ink: str = INK) -> Group:
    plate = box(0, 0, len(text) * size * 0.58 + size, size * 1.55, size, fill, INK, 1.5)
    return at(x, y, plate, Text(text, 0, 0, size, ink))


def crown(x: float, y: float, scale: float = 1) -> Group:
    band = Path("M -22 12 L -27 -14 L -12 -2 L 0 -20 L 12 -2 L 27 -14 L 22 12 Z", GOLD, INK, 2.5)
    jewels = (disc(spot, 4, 3, "#e5484d") for spot in (-12, 0, 12))
    return Group((band, *jewels), x, y, scale, -14, label="winner", effect="pop")


def pile(top: Shape, size: int, felt: str) -> Group:
    """A card with the edges of those beneath it, or the place where the pile would be."""
    if size == 0:
        return at(0, 0, box(0, 0, CARD_W, CARD_H, 12, None, mix(felt, WHITE, 0.35), 3))
    beneath = (at(3.5 * depth, 3.5 * depth, blank_card("#e9e2d4")) for depth in range(min(2, size - 1), 0, -1))
    return at(0, 0, *beneath, top)


def in_hand(card: Group, x: float, y: float, scale: float, action: int | None, asked: bool, *extras: Shape) -> Group:
    """A card that can be played glows and stands out of the row. While one is asked, the others fade."""
    held = replace(card, shapes=(*card.shapes, *extras), x=x, y=y, scale=scale)
    if action is None:
        return replace(held, effect="dim" if asked else "")
    return replace(held, shapes=(glow(CARD_W, CARD_H), *held.shapes), y=y - LIFT * scale, action=action)


def spread(count: int, width: float, height: float, largest: float = 1) -> tuple[float, list[Point]]:
    """Lay out cards so that they fill a space best. Gives their scale, and their places about the origin."""
    across, down = CARD_W + 22, CARD_H + 16

    def scale_in(rows: int) -> float:
        return min(largest, width / (across * max(1, math.ceil(count / rows))), height / (down * rows))

    rows = max(range(1, max(1, count) + 1), key=scale_in)
    scale = scale_in(rows)
    a_row = max(1, math.ceil(count / rows))
    places = []
    for index in range(count):
        row, column = divmod(index, a_row)
        in_row = min(a_row, count - row * a_row)
        places.append(((column - (in_row - 1) / 2) * across * scale, (row - (rows - 1) / 2) * down * scale))
    return scale, places
