"""Recognising words as people type them: in any case, with or without accents, and in another language."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cached_property

_APOSTROPHES = "'`\u2018\u2019\u201b\u02b9\u02bc\u2032"
_DASHES = "\u2010\u2013\u2014"
_PLAIN_LETTERS = str.maketrans({"œ": "oe"} | dict.fromkeys(_APOSTROPHES, " ") | dict.fromkeys(_DASHES, "-"))


def folded(text: str) -> str:
    """Normalise text for comparison: lower case, no accents, a space for each apostrophe, and no repeated spaces."""
    letters = unicodedata.normalize("NFKD", text).lower().translate(_PLAIN_LETTERS)
    return " ".join("".join(letter for letter in letters if not unicodedata.combining(letter)).split())


class Glossary:
    """A translator from synonyms and foreign phrases into a game's own words.

    `phrases` maps each of the game's words to its other spellings. Phrases listed under "", such as articles, are
    dropped.
    """

    def __init__(self, phrases: Mapping[str, Sequence[str]]) -> None:
        pairs = [(folded(phrase), word) for word, others in phrases.items() for phrase in others]
        self._longest_first = sorted(pairs, key=lambda pair: -len(pair[0]))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """A regular expression with one group for each phrase. Any word of a phrase may be in the plural."""
        groups = ("[sx]? ?".join(map(re.escape, phrase.split())) for phrase, _ in self._longest_first)
        return re.compile(rf"\b(?:({')|('.join(groups)}))[sx]?\b")

    def translate(self, text: str) -> str:
        """Normalise the text with `folded`, and replace each known phrase by the game's word for it."""
        words = self._pattern.sub(lambda found: self._longest_first[(found.lastindex or 0) - 1][1], folded(text))
        return " ".join(words.split())
