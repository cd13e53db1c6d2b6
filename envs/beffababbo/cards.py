"""BeffaBabbo's cards: their names and the default deck."""

import re
from dataclasses import dataclass
from enum import IntEnum

from ludogym.envs.errors import LudogymError, shown

CHARACTERS = ("Santa", "Befana", "Bunny", "Jack")
MAX_VALUE = 9


class Type(IntEnum):
    GIFT = 0
    EXPERT = 1
    POLICE = 2
    BOMB = 3
    COURIER = 4
    THIEF = 5


@dataclass(frozen=True, order=True)
class Card:
    """Cards sort into the order of the actions, whatever order a deck lists them in."""

    type: Type
    value: int = 0
    owner: int = 0  # The character that a thief steals for.

    @property
    def name(self) -> str:
        owner = f"{CHARACTERS[self.owner]} " if self.type == Type.THIEF else ""
        return f"{owner}{self.type.name.lower()} {self.value or ''}".strip()


_TYPES = {type.name.lower() + ending: type for type in Type for ending in ("", "s")} | {"thieves": Type.THIEF}
_OWNERS = {name.lower(): index for index, name in enumerate(CHARACTERS)}
_VALUES = {str(value): value for value in range(1, MAX_VALUE + 1)}


def parse_card(text: str) -> Card:
    """Read "gift", "expert", "police", "bomb 2", "courier 1" or "Santa thief 2"; words in any order."""
    spaced = re.sub(r"(?<=[a-z])([-_]|(?=[0-9]))", " ", text.lower())
    words = re.sub(r"['\u2019]s\b|\bexplosives?\s+(?=expert)", "", spaced).split()
    types, owners, values = ([known[word] for word in words if word in known] for known in (_TYPES, _OWNERS, _VALUES))
    if len(types) == 1 and len(words) == 1 + len(owners) + len(values):
        type = Type(types[0])
        if len(owners) == (type == Type.THIEF) and len(values) == (type >= Type.BOMB):
            return Card(type, *values, *owners)
    raise LudogymError(
        f"unknown card {shown(text)}; write it like 'gift', 'expert', 'police', 'bomb 2', 'courier 1' or "
        f"'Santa thief 2', with a value from 1 to {MAX_VALUE} and the characters {', '.join(CHARACTERS)}"
    )


def card_name(text: str) -> str:
    return parse_card(text).name


DEFAULT_DECK = {
    "gift": 20,
    "expert": 4,
    "police": 4,
    **{f"{type} {value}": count for type in ("bomb", "courier") for value, count in ((1, 2), (2, 2), (3, 1))},
    **{f"{character} thief {value}": 1 for value in (1, 2) for character in CHARACTERS},
}
