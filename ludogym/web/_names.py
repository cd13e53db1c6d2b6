"""What the page calls the people and bots at a table. All of it follows from the names that a record holds."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from ludogym._play.sitting import PERSON, is_person
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.pictures.guide import guide_for
from ludogym.envs.setup import Setup
from ludogym.policies._forms import PROGRAM_PREFIX, SUFFIX
from ludogym.policies._shipped import shipped_networks

NAMES = ("Pip", "Remy", "Lulu", "Nina")  # One for each place, in a game whose sides have only numbers.
SPARE_NAMES = ("Otto", "Mia", "Theo", "Zoe")  # For a place whose own name a person has taken.
MAX_NAME = 16
LEVELS = {
    "random": "easiest",
    "greedy": "easy",
    "expert": "good",
    "search": "hard",
    "learned": "very hard",
    "master": "hardest",
}
_JOINERS = re.compile("[\u200c\u200d\U000e0020-\U000e007f]")  # Invisible parts of joined emoji, flags and Persian.
_NOT_IN_XML = "\ufffe\uffff"
_SCRIPT = re.compile(r"[^-=:][^=:]*\.[a-z]{1,3}")


def clean_name(name: Any) -> str:
    """A name as a person typed or pasted it, with plain spaces and without invisible marks such as a soft hyphen."""
    if isinstance(name, str):
        letters = (" " if unicodedata.category(letter).startswith("Z") else letter for letter in name)
        cleaned = "".join(letter for letter in letters if _fits_a_name(letter) or unicodedata.category(letter) != "Cf")
        cleaned = cleaned.strip(" ")
        if len(cleaned) <= MAX_NAME and all(map(_fits_a_name, cleaned)):
            return cleaned if _JOINERS.sub("", cleaned).strip() else ""
    raise LudogymError(f"a name is at most {MAX_NAME} printable characters, not {shown(name)}")


def with_names(setup: Setup, names: Sequence[str]) -> Setup:
    """The setup with a name for each side, unless its sides are characters. A person keeps the name that they typed."""
    if guide_for(setup.spec).characters:
        return setup
    typed = {side: _typed_name(name) for side, name in zip(setup.seat_sides, names, strict=True)}
    taken = {name.casefold() for name in typed.values()}
    spare = (name for name in SPARE_NAMES if name.casefold() not in taken)
    sides = [
        typed.get(side) or (next(spare) if NAMES[side].casefold() in taken else NAMES[side])
        for side in range(len(setup.sides))
    ]
    return replace(setup, sides=sides)


def seat_labels(setup: Setup, names: Sequence[str]) -> list[str]:
    """What stands under each seat's name: "you", "person", the person's own name under a character, or "easy bot"."""
    unnamed = "you" if sum(map(is_person, names)) == 1 else PERSON
    characters = guide_for(setup.spec).characters
    return [
        ((_typed_name(name) if characters else "") or unnamed)
        if is_person(name)
        else f"{_bot_label(setup, name, names)} bot"
        for name in names
    ]


def seat_title(setup: Setup, seat: int, label: str) -> str:
    """A seat's name with its label, as in "Santa (Ada)" or "Remy (easy bot)"."""
    side = setup.sides[setup.seat_sides[seat]]
    return side if label in ("", "you", PERSON) else f"{side} ({label})"


def public_name(bot: str) -> str:
    """A bot's name for the page. A command's arguments may hold a key, so only its program and script are shown."""
    if bot.startswith(PROGRAM_PREFIX):
        words = [word.strip("'\"") for word in bot.removeprefix(PROGRAM_PREFIX).split()]
        shown_words = words[:1] + [word for word in words[1:2] if _SCRIPT.fullmatch(word)]
        bot = " ".join(PurePath(word).name for word in shown_words)
    return printable(bot)


def _fits_a_name(letter: str) -> bool:
    """An unassigned character fits too: it may be an emoji that is newer than Python's tables."""
    is_unassigned = unicodedata.category(letter) == "Cn" and letter not in _NOT_IN_XML
    return letter.isprintable() or is_unassigned or bool(_JOINERS.match(letter))


def _typed_name(name: str) -> str:
    """The name that a person typed, or "" for a bot or a person who typed none."""
    typed = name.removesuffix(f" ({PERSON})") if is_person(name) and name != PERSON else ""
    return "".join(letter if _fits_a_name(letter) else printable(letter) for letter in typed)


def _bot_label(setup: Setup, name: str, names: Sequence[str]) -> str:
    """A built-in bot goes by its level. A file goes by as much of its path's end as tells it from the other bots."""
    is_latest_network = [name] == list(shipped_networks(setup.game))[-1:]
    if level := LEVELS.get("learned" if is_latest_network else name):
        return level
    parts = _path_parts(name)
    others = [_path_parts(other) for other in names if other != name]
    tails = (parts[-depth:] for depth in range(1, len(parts) + 1))
    unique = (tail for tail in tails if all(other[-len(tail) :] != tail for other in others))
    return "/".join(next(unique, [public_name(name)]))


def _path_parts(name: str) -> tuple[str, ...]:
    return PurePath(public_name(name).removesuffix(SUFFIX)).parts
