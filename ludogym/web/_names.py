"""What the page calls those at a table. All of it follows from the names that a record holds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from ludogym._play.sitting import PERSON, is_person
from ludogym.envs.errors import printable
from ludogym.envs.pictures.guide import guide_for
from ludogym.envs.setup import Setup
from ludogym.policies.loading import LEARNED, SUFFIX

NAMES = ("Pip", "Remy", "Lulu", "Nina")  # For games whose sides have only numbers.
LEVELS = {
    "random": "easiest",
    "greedy": "easy",
    "expert": "good",
    "search": "hard",
    "learned": "very hard",
    "master": "hardest",
}


def with_names(setup: Setup, names: Sequence[str]) -> Setup:
    """The setup, with the people's own names for its sides, unless those are characters."""
    if guide_for(setup.spec).characters:
        return setup
    typed = {side: _typed(name) for side, name in zip(setup.seat_sides, names, strict=True)}
    return replace(setup, sides=[typed.get(side) or NAMES[side] for side in range(len(setup.sides))])


def seat_labels(setup: Setup, names: Sequence[str]) -> list[str]:
    """What stands under each side's name."""
    unnamed = "you" if sum(map(is_person, names)) == 1 else PERSON
    characters = guide_for(setup.spec).characters
    return [
        ((_typed(name) if characters else "") or unnamed) if is_person(name) else f"{_bot_label(name, names)} bot"
        for name in names
    ]


def seat_title(setup: Setup, seat: int, label: str) -> str:
    """As in "Santa (Ada)" or "Remy (easy bot)"."""
    side = setup.sides[setup.seat_sides[seat]]
    return side if label in ("", "you", PERSON) else f"{side} ({label})"


def _typed(name: str) -> str:
    return printable(name.removesuffix(f" ({PERSON})")) if is_person(name) and name != PERSON else ""


def _bot_label(name: str, names: Sequence[str]) -> str:
    """A file goes by as much of its path's end as tells it from the others."""
    if level := LEVELS.get("learned" if name == LEARNED[-1] else name):
        return level
    parts, others = _parts(name), [_parts(other) for other in names if other != name]
    tails = (parts[-depth:] for depth in range(1, len(parts) + 1))
    own = (tail for tail in tails if all(other[-len(tail) :] != tail for other in others))
    return printable("/".join(next(own, [name])))


def _parts(name: str) -> tuple[str, ...]:
    return PurePath(name.removesuffix(SUFFIX)).parts
