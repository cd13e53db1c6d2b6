"""Words as people type them: in any case, with or without accents, and in another language."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cached_property

_APOSTROPHES, _DASHES = "'`\u2018\u2019\u201b\u02b9\u02bc\u2032", "\u2010\u2013\u2014"
_UNDONE = str.maketrans({"œ": "oe"} | dict.fromkeys(_APOSTROPHES, " ") | dict.fromkeys(_DASHES, "-"))


def folded(text: str) -> str:
    """In lower case, without accents, and with single spaces, one of which stands for each apostrophe."""
    letters = unicodedata.normalize("NFKD", text).lower().translate(_UNDONE)
    return " ".join("".join(letter for letter in letters if not unicodedata.combining(letter)).split())


class Glossary:
    """Other ways to say our words. Those listed under "" mean nothing, as articles do."""

    def __init__(self, phrases: Mapping[str, Sequence[str]]) -> None:
        pairs = [(folded(phrase), word) for word, others in phrases.items() for phrase in others]
        self._longest_first = sorted(pairs, key=lambda pair: -len(pair[0]))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """A group for each phrase. Any of its words may be a plural."""
        groups = ("[sx]? ?".join(map(re.escape, phrase.split())) for phrase, _ in self._longest_first)
        return re.compile(rf"\b(?:({')|('.join(groups)}))[sx]?\b")

    def translate(self, text: str) -> str:
        """The text folded, with our word in place of each phrase."""
        words = self._pattern.sub(lambda found: self._longest_first[(found.lastindex or 0) - 1][1], folded(text))
        return " ".join(words.split())
