"""FaceStamp's cards: their names, their marks and the default deck."""

import re
from dataclasses import dataclass
from enum import IntEnum

from ludogym.envs._io.spelling import Glossary, folded
from ludogym.envs.errors import LudogymError, shown

FEATURES = ("eye", "ear", "nose", "mouth")
COLOURS = ("red", "green", "blue", "yellow", "orange", "purple", "pink", "brown")
# French words that a deck may use: the rulebook's, and the names of further colours.
FRENCH = Glossary(
    {
        "eye": ("œil", "yeux"),
        "ear": ("oreille",),
        "nose": ("nez",),
        "mouth": ("bouche",),
        "red": ("rouge",),
        "green": ("vert", "verte"),
        "blue": ("bleu", "bleue"),
        "yellow": ("jaune",),
        "purple": ("violet", "violette"),
        "pink": ("rose",),
        "brown": ("marron", "brun", "brune"),
        "wink": ("clin d'œil",),
        "pustule": ("bouton",),
        "+": ("et", "ou"),
        "": ("carte", "le", "la", "l'", "un", "une", "de", "du", "d'"),
    }
)


class Type(IntEnum):
    MARKED = 0
    JOKER = 1
    WINK = 2
    PUSTULE = 3


@dataclass(frozen=True, order=True)
class Card:
    """A kind of card. Kinds sort into the order of the actions, whatever order a deck lists them in."""

    type: Type
    size: int
    marks: tuple[tuple[int, int], ...]  # (feature, colour), as places in FEATURES and COLOURS.
    feature: int = -1  # A joker's: it shows this in every colour of the deck.
    colour: int = -1  # A wink's or a pustule's.

    @property
    def name(self) -> str:
        if self.type == Type.JOKER:
            return f"{FEATURES[self.feature]} joker"
        if self.type == Type.MARKED:
            return " + ".join(f"{COLOURS[colour]} {FEATURES[feature]}" for feature, colour in self.marks)
        return f"{COLOURS[self.colour]} {self.type.name.lower()}"


def parse_card(text: str) -> Card:
    """Read "red eye", "red eye + blue nose", "nose joker", "red wink" or "red pustule"; in either order, or French."""
    spaced = FRENCH.translate(re.sub(r"[-_]", " ", folded(text)))
    parts = [{word.removesuffix("s") for word in part.split()} for part in re.split(r"[+&]|\band\b", spaced)]
    marks = set()
    for words in parts:
        features = [index for index, name in enumerate(FEATURES) if name in words]
        colours = [index for index, name in enumerate(COLOURS) if name in words]
        alone = len(parts) == 1
        if len(words) == 2 and features and colours:
            if (features[0], colours[0]) in marks:
                raise LudogymError(f"the card {shown(text)} shows one mark twice; its marks must differ")
            marks.add((features[0], colours[0]))
        elif len(words) == 2 and alone and features and "joker" in words:
            return Card(Type.JOKER, 0, (), feature=features[0])
        elif len(words) == 2 and alone and colours and words & {"wink", "pustule"}:
            return Card(Type.WINK if "wink" in words else Type.PUSTULE, 0, (), colour=colours[0])
        else:
            raise LudogymError(
                f"unknown card {shown(text)}; write it like 'red eye', 'red eye + blue nose', 'nose joker', 'red wink' "
                f"or 'red pustule', with the features {', '.join(FEATURES)} and the colours {', '.join(COLOURS)}; "
                "or in French, like 'nez vert'"
            )
    return Card(Type.MARKED, len(marks), tuple(sorted(marks)))


def card_name(text: str) -> str:
    return parse_card(text).name


def colours_of(cards: list[Card]) -> list[int]:
    """The colours that these cards name. A joker shows all those of its deck."""
    plain = {card.colour for card in cards if card.type in (Type.WINK, Type.PUSTULE)}
    return sorted(plain | {colour for card in cards for _, colour in card.marks})


def feature_name(text: str) -> str:
    """The one spelling of a feature that a user typed."""
    if (name := FRENCH.translate(text).removesuffix("s")) not in FEATURES:
        raise LudogymError(f"unknown feature {shown(text)}; the features are {', '.join(FEATURES)}")
    return name


_MULTI_ENTRY = (
    "green eye + blue ear",
    "blue eye + red ear",
    "red eye + blue nose",
    "blue eye + green nose",
    "red eye + blue mouth",
    "green eye + red mouth",
    "red ear + blue nose",
    "green ear + red nose",
    "green ear + blue mouth",
    "blue ear + green mouth",
    "red nose + green mouth",
    "green nose + red mouth",
)
_DOUBLE_ENTRY = ("red eye + blue eye", "green ear + blue ear", "red nose + green nose", "red mouth + green mouth")

DEFAULT_DECK = {
    **{f"{colour} {feature}": 3 for feature in FEATURES for colour in COLOURS[:3]},
    **dict.fromkeys(_MULTI_ENTRY + _DOUBLE_ENTRY, 1),
    **{f"{feature} joker": 1 for feature in FEATURES},
    **{f"{colour} {special}": 1 for special in ("wink", "pustule") for colour in COLOURS[:3]},
}
