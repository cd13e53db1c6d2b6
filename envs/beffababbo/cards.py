"""BeffaBabbo's cards: their names and the default deck."""

import re
from dataclasses import dataclass
from enum import IntEnum

from ludogym.envs._io.spelling import Glossary, folded
from ludogym.envs.errors import LudogymError, shown

CHARACTERS = ("Santa", "Befana", "Bunny", "Jack")
MAX_VALUE = 9
# The French rulebook's words, which a deck may use. It has several for most cards.
FRENCH = Glossary(
    {
        "gift": ("cadeau", "surprise", "avec surprise", "cadeau surprise", "cadeau avec surprise"),
        "expert": ("experte", "expert en explosif", "experte en explosif"),
        "police": ("policier", "policière"),
        "bomb": ("bombe",),
        "courier": ("courrier", "coursier", "coursière", "messager", "messagère"),
        "thief": ("voleur", "voleuse"),
        "santa": ("Père Noël",),
        "befana": ("Béphane",),
        "bunny": ("Lapin", "Lapin de Pâques"),
        "jack": ("Jack o'Lantern",),
        "": ("carte", "paquet", "le", "la", "l'", "un", "une", "de", "du", "d'"),
    }
)


class Type(IntEnum):
    GIFT = 0
    EXPERT = 1
    POLICE = 2
    BOMB = 3
    COURIER = 4
    THIEF = 5


@dataclass(frozen=True, order=True)
class Card:
    """A kind of card. Kinds sort into the order of the actions, whatever order a deck lists them in."""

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
    """Read "gift", "expert", "police", "bomb 2", "courier 1" or "Santa thief 2"; in any order, or French."""
    words = _words(text)
    types, owners, values = ([known[word] for word in words if word in known] for known in (_TYPES, _OWNERS, _VALUES))
    if len(types) == 1 and len(words) == 1 + len(owners) + len(values):
        type = Type(types[0])
        if len(owners) == (type == Type.THIEF) and len(values) == (type >= Type.BOMB):
            return Card(type, *values, *owners)
    raise LudogymError(
        f"unknown card {shown(text)}; write it like 'gift', 'expert', 'police', 'bomb 2', 'courier 1' or "
        f"'Santa thief 2', with a value from 1 to {MAX_VALUE} and the characters {', '.join(CHARACTERS)}; "
        "or in French, like 'cadeau' or 'voleur du Lapin 2'"
    )


def card_name(text: str) -> str:
    return parse_card(text).name


def character_name(text: str) -> str:
    """The one spelling of a character that a user typed; the text itself if it names none."""
    name = " ".join(_words(text))
    return CHARACTERS[_OWNERS[name]] if name in _OWNERS else text


def _words(text: str) -> list[str]:
    """Split a card's name into words. A dash after no word is a minus sign, and a possessive's "s" is dropped."""
    spaced = re.sub(r"(?<=[a-z])([-_]|(?=[0-9]))|[-_](?=[a-z])", " ", folded(text))
    return re.sub(r" s\b|\bexplosives? (?=expert)", "", FRENCH.translate(spaced)).split()


DEFAULT_DECK = {
    "gift": 20,
    "expert": 4,
    "police": 4,
    **{f"{type} {value}": count for type in ("bomb", "courier") for value, count in ((1, 2), (2, 2), (3, 1))},
    **{f"{character} thief {value}": 1 for value in (1, 2) for character in CHARACTERS},
}
