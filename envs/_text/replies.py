"""Reading the move in a language model's reply, and refusing to guess.

A reply is read in three steps. Its markup is removed. Its statements of a choice are found: a label such as "Move:",
a phrase such as "I choose", or a last line that holds nothing but a move. The last statement is then matched against
the legal moves. It stands only if nothing after it names another move or takes it back.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

_READ_AT_MOST = 20_000  # Characters, from the end of a reply.
_STATEMENTS_AT_MOST = 20  # Likewise from the end. A model that is stuck in a loop can repeat one thousands of times.
_QUOTED_AT_MOST = 60


class Unusable(NamedTuple):
    """Why a reply gives no move."""

    kind: str  # "illegal" if it clearly chooses a move that is not legal, and otherwise "unreadable".
    reason: str  # A clause about the reply, for the model and for the user.


EMPTY = Unusable("unreadable", "it was empty")
CUT_OFF = Unusable("unreadable", "it was cut off at the length limit, so keep it shorter")
NO_MOVE = Unusable("unreadable", "it did not end with a clear choice of one move")
SEVERAL_MOVES = Unusable("unreadable", "it could mean more than one move")

# Markup.
_THOUGHTS_BEGIN = re.compile(r"<(?:think|thinking|reasoning|thought)>")
_THOUGHTS_END = re.compile(r"</(?:think|thinking|reasoning|thought)>")
_LATEX_STYLE = re.compile(r"\\(?:text|math)[a-z]*\s*\{([^{}]*)\}")
_BOXED = re.compile(r"\\(?:boxed|fbox)\s*\{\{?([^{}]*)\}\}?|<(?:answer|move|action)>([^<>]*)</(?:answer|move|action)>")
_JSON_FIELD = re.compile(r'"(?:move|action|answer|choice)(?:_number)?"\s*:\s*("[^"\n]*"|[^,}\n]*)')
_FENCE = re.compile(r"```(?:[a-z]+(?=\n\s*[^\s`]))?")
_BOLD = re.compile(r"\*\*([^*\n]+)\*\*")
_DECORATION = re.compile(r"""</?[a-z|][a-z_|]*>|\\[()\[\] ,;]|[*`$"{}_]|^[ \t]*[#>]+(?= )""", re.MULTILINE)
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\u2212\u3002", "''\"\"---.")

# Statements of a choice.
_CONNECTIVE = r"so|thus|therefore|hence|then|and|ok|okay|now|finally|i (?:think|believe)(?: that)?"
_CLAUSE_START = rf"(?:^[ -]*|(?<=[.!,;:]) +)(?:(?:{_CONNECTIVE})\b,? +){{0,2}}"
_LABEL = (
    r"(?:(?:my|the|our) +)?(?:(?:final|best|chosen|selected|correct|right|optimal|strongest|next) +){0,2}"
    r"(?:move|answer|choice|action|decision|option|play)(?: +number)?(?: +(?:here|now))?"
    r" *(?:[:=]|(?:is|will be|would be)(?: to)?\b *:?|- )"
)
_PHRASE = (
    r"(?:(?:i|we)(?:'ll|'d| will| would| shall|(?:'m| am)(?: going to)?| (?:choose|decide|have decided|want) to)?"
    r"|let's|let me) +(?:(?:choose|pick|select|go with|going with|go for|opt for|take)\b *:?|(?=play\b))"
)
_STATEMENT = re.compile(rf"{_CLAUSE_START}(?:(?P<label>{_LABEL})|{_PHRASE})\s*", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?] |\n")
_CONDITION = re.compile(r"\b(?:if|unless|whether|when|suppose|otherwise|maybe|perhaps|might|could|or)\b")
_DOUBT = re.compile(rf"{_CONDITION.pattern}|\b(?:not|never|no|cannot|avoid|bad|worse|worst|mistake)\b|n't\b|\?")
_REASON = re.compile(r"[\s,.(-]*(?:because|since|(?:reason|reasoning|explanation|rationale|why) *:)")
_PRAISE = re.compile(r"(.+?) is (?:the |my )?(?:best|strongest|optimal)(?: move| choice| option| play)?(?: here)?[.!]*")
_SECOND_THOUGHTS = re.compile(r"\b(?:wait|actually|instead|second thoughts?|correction|sorry|change my mind)\b")
_JOINER = re.compile(r"\W*(?:or|and)(?: \w+)?\W*")
_CHOOSING = re.compile(r"\b(?:move|option|choice|answer|action|choose|pick|select|go with|go for|play)\b")
_LIST_ITEM = re.compile(r"\s*(?:(\d{1,9})[.)]|-) ")

# The answer itself.
_NUMBER_WORD = r"(?:(?:move|option|choice|action|number|no\.) *){0,2}#?"
_NUMBER = r"(\d{1,9})(?!\w|[.,/-]\d)"
_NUMBER_FIRST = re.compile(rf"(?:play +)?{_NUMBER_WORD}[(\[<']* *{_NUMBER}(.*)")
_NUMBER_LAST = re.compile(rf"(.+)[(\[] *{_NUMBER_WORD}{_NUMBER} *[)\]][ .!]*")
_NUMBER_MENTIONED = re.compile(rf"(?:\b(?:move|option|choice|number|choose|pick|with|play|or) +|#|^ *){_NUMBER}", re.M)
_EXPLANATION = re.compile(r"[,;(]|[.!] | - |\b(?:because|since|as|so|which|to)\b")
_WORD = re.compile(r"[^\W_]+|[^\s\x00-\x7f]")  # A symbol such as a suit is a word by itself.
_FILLER = frozenset({"a", "an", "the", "my", "and", "card"})
_NEGATION = frozenset({"not", "no", "nothing", "decline", "refuse"})

_Words = tuple[str, ...]


def read_move(reply: str, legal: Sequence[str], illegal: Sequence[str] = ()) -> int | Unusable:
    """Find the move that a reply chooses.

    Args:
        reply: What the model wrote.
        legal: The legal moves in words, in the order in which the prompt numbered them from 1.
        illegal: The game's other moves, so that none is mistaken for a legal move with similar words.

    Returns:
        The move's index in `legal`, or the reason why the reply gives no move.
    """
    text = _THOUGHTS_END.split(_folded(reply))[-1]
    if _THOUGHTS_BEGIN.search(text):
        return CUT_OFF
    if not text.strip():
        return EMPTY
    menu = _Menu(legal, illegal)
    lines = [line.strip() for line in _without_markup(text[-_READ_AT_MOST:]).split("\n") if _WORD.search(line)]
    if not lines:
        return NO_MOVE
    found = _bare_last_line(lines, menu)
    if found is None:
        found = _last_statement("\n".join(lines), menu)
    if found is None:
        found = _last_sentence(lines, _BOLD.findall(text.strip().split("\n")[-1]), menu)
    return NO_MOVE if found is None else found


def _folded(text: str) -> str:
    """The text in lower case, with plain digits, spaces, quotes and line ends."""
    text = "\n".join(unicodedata.normalize("NFKC", text).casefold().translate(_TYPOGRAPHY).splitlines())
    return re.sub(r"[ \t]+", " ", re.sub("[\u200b\ufeff\ufe0f]", "", text))


def _without_markup(text: str) -> str:
    """Remove Markdown and LaTeX. An answer that is boxed, tagged or in JSON becomes a line with a label."""
    text = _LATEX_STYLE.sub(r"\1", text)
    text = _BOXED.sub(lambda boxed: f"\nmove: {(boxed[1] or boxed[2] or '').strip()}\n", text)
    if fields := _JSON_FIELD.findall(text):  # The other fields are reasoning, wherever they stand.
        before, after = text.partition("{")[0], text.rpartition("}")[2] if "}" in text else ""
        text = "\n".join([before, *(f"move: {field}" for field in fields), after])
    text = re.sub(r"^ *[*\u2022] ", "- ", _FENCE.sub("\n", text), flags=re.MULTILINE)
    return _DECORATION.sub(lambda mark: " " if mark[0] in ("_", "\\ ") else "", text)


def _bare_last_line(lines: Sequence[str], menu: _Menu) -> int | Unusable | None:
    """Read a last line that holds a move and nothing else, unless it is only the last item of a list."""
    found = menu.exactly(lines[-1].removeprefix("- "))
    if found is None or len(lines) == 1:
        return found
    if item := _LIST_ITEM.match(lines[-1]):
        earlier = [each for each in map(_LIST_ITEM.match, lines[:-1]) if each and bool(each[1]) == bool(item[1])]
        follows = int(earlier[-1][1]) + 1 == int(item[1]) if earlier and item[1] else lines[-2].startswith("- ")
        if follows and not _STATEMENT.fullmatch(lines[-2]):
            return None
    if lines[-2].endswith(":") and _DOUBT.search(_SENTENCE_END.split(lines[-2])[-1]):
        return None
    return SEVERAL_MOVES if _ends_with_another(lines[:-1], found, menu) else found


def _ends_with_another(lines: Sequence[str], found: int | Unusable, menu: _Menu) -> bool:
    """Whether the lines just before a choice make a different one, with no word of explanation between the two."""
    last = next((line for line in reversed(lines) if _WORD.search(line) and not _JOINER.fullmatch(line)), "")
    if _LIST_ITEM.match(last):
        return False
    statement = _STATEMENT.match(last)
    return menu.exactly(last[statement.end() :] if statement else last) not in (None, found)


def _last_statement(text: str, menu: _Menu) -> int | Unusable | None:
    """Read the last statement of a choice, such as "Move: 2" or "I will play the joker"."""
    statements = list(_STATEMENT.finditer(text))[-_STATEMENTS_AT_MOST:]
    for statement in reversed(statements):
        before, after = text[: statement.start()], text[statement.end() :]
        answer, _, later = after.partition("\n")
        is_label = bool(statement["label"]) and statement["label"].rstrip()[-1] in ":="
        if not is_label and _CONDITION.search(_SENTENCE_END.split(before + statement[0])[-1]):
            continue
        found = menu.explained(answer)
        if found is None and is_label:
            return NO_MOVE  # An earlier statement would be one that the model has since moved on from.
        if found is None:
            continue
        if isinstance(found, int):
            is_doubled = _ends_with_another(before.split("\n"), found, menu)
            if is_doubled or _reopens(later, menu.mentioned(later) - {found}):
                return SEVERAL_MOVES
        return found
    return None


def _reopens(passage: str, other_moves: set[int]) -> bool:
    """Whether the passage after a choice puts it in doubt. One that plainly gives the reason may name other moves."""
    gives_reason = _REASON.match(passage) and not re.search(r"\b(?:but|however|though)\b|\?", passage)
    return bool(_SECOND_THOUGHTS.search(passage) or (other_moves and not gives_reason))


def _last_sentence(lines: Sequence[str], bold: Sequence[str], menu: _Menu) -> int | Unusable | None:
    """Read a last sentence that calls a move the best, has it in bold, or names the only move in the whole reply."""
    sentence = _SENTENCE_END.split(lines[-1])[-1]
    everywhere = menu.mentioned("\n".join(lines))
    if not _DOUBT.search(sentence) and not _LIST_ITEM.match(lines[-1]):
        if (praise := _PRAISE.fullmatch(sentence)) and (found := menu.exactly(praise[1])) is not None:
            return found
        stressed = {menu.exactly(words) for words in bold if words in sentence} - {None}
        named = menu.mentioned(sentence)
        if len(stressed) == 1 and named <= stressed and _CHOOSING.search(sentence):
            return stressed.pop()
        if len(everywhere) == 1 and named == everywhere and menu.is_spelled_out(min(named), sentence):
            return min(named)
    return SEVERAL_MOVES if len(everywhere) > 1 else None


class _Menu:
    """The moves of one decision, and the ways in which a model may name them."""

    def __init__(self, legal: Sequence[str], illegal: Sequence[str]) -> None:
        self._legal = [_words(_folded(move)) for move in legal]
        self._illegal = [words for words in (_words(_folded(move)) for move in illegal) if words not in self._legal]
        self._vocabulary = {word for move in (*self._legal, *self._illegal) for word in move}

    def exactly(self, answer: str) -> int | Unusable | None:
        """The move that is the whole of this text: its number, its words, or both. None if the text is no move."""
        if "?" in answer:
            return None
        if numbered := _NUMBER_FIRST.fullmatch(answer):
            number = numbered[1]
            words = numbered[2]
        elif numbered := _NUMBER_LAST.fullmatch(answer):
            words = numbered[1]
            number = numbered[2]
        else:
            return self._by_words(answer)
        whole = _words(answer)
        if len(whole) > 1 and any(whole in (move, move[1:]) for move in (*self._legal, *self._illegal)):
            return self._by_words(answer)  # The number is a card's, as in "play 7" or "7 of hearts".
        by_number = self._by_number(int(number))
        if not any(word.isalnum() or word in self._vocabulary for word in _words(words)):  # At most an emoji follows.
            return by_number
        if isinstance(by_number, int) and _holds(self._legal[by_number], _words(words)):
            is_another = self._by_words(words) not in (by_number, SEVERAL_MOVES, None)
            return SEVERAL_MOVES if is_another else by_number
        return None if self._by_words(words) is None else SEVERAL_MOVES

    def explained(self, answer: str) -> int | Unusable | None:
        """Like `exactly`, but an explanation may follow the move, as long as it points to no other."""
        answer = _STATEMENT.sub("", answer, 1) if _STATEMENT.match(answer) else answer
        ends = [mark.start() for mark in _EXPLANATION.finditer(answer)][:8]
        for end in [len(answer), *reversed(ends)]:
            found = self.exactly(answer[:end].removeprefix("- "))
            explanation = answer[end:]
            if isinstance(found, int):
                return SEVERAL_MOVES if self._points_elsewhere(explanation, found) else found
            if found is not None:
                return found
        return SEVERAL_MOVES if len(self.mentioned(answer)) > 1 else None

    def mentioned(self, text: str) -> set[int]:
        """The legal moves that a passage names, by their words or as in "move 2"."""
        found = self._named(text)[0] | {int(number) - 1 for number in _NUMBER_MENTIONED.findall(text)}
        return found.intersection(range(len(self._legal)))

    def is_spelled_out(self, index: int, sentence: str) -> bool:
        """Whether the sentence has this move in full. One word, such as "call" or "pass", could be mere prose."""
        return len(self._legal[index]) > 1 and _holds(_words(sentence), self._legal[index])

    def _points_elsewhere(self, explanation: str, chosen: int) -> bool:
        named, other_words = self._named(explanation)
        numbers = {int(word) - 1 for word in other_words if word.isdecimal() and len(word) < 10}
        others = (named | numbers.intersection(range(len(self._legal)))) - {chosen}
        return _reopens(explanation, others) or "?" in explanation

    def _named(self, text: str) -> tuple[set[int], list[str]]:
        """The legal moves whose words are in a passage, and its other words. The longest name at each place counts."""
        names: dict[_Words, set[int]] = {}
        for index, move in enumerate([*self._legal, *self._illegal]):
            for name in (move, move[1:]) if len(move) > 2 else (move,):
                names.setdefault(name, set()).update({index} if index < len(self._legal) else ())
        lengths = sorted({len(name) for name in names if name}, reverse=True)
        words = _words(text)
        found: set[int] = set()
        others = []
        place = 0
        while place < len(words):
            name = next((part for length in lengths if (part := words[place : place + length]) in names), ())
            found |= names[name] if name else set()
            others += [] if name else [words[place]]
            place += len(name) or 1
        return found, others

    def _by_number(self, number: int) -> int | Unusable:
        if 1 <= number <= len(self._legal):
            return number - 1
        return Unusable("illegal", f"it chose move {number}, but the moves are numbered 1 to {len(self._legal)}")

    def _by_words(self, answer: str) -> int | Unusable | None:
        """Match a move in full, or else without its verb, or else by a part that no other legal move has."""
        words = _words(answer)
        if not words or all(word.isdecimal() for word in words):
            return None
        for fits in (words.__eq__, lambda move: move[1:] == words, lambda move: _holds(move, words)):
            legal = [index for index, move in enumerate(self._legal) if fits(move) and _agrees(move, words)]
            illegal = [move for move in self._illegal if fits(move) and _agrees(move, words)]
            if len(legal) > 1:
                return SEVERAL_MOVES
            if legal and all(len(move) >= len(self._legal[legal[0]]) for move in illegal):
                return legal[0]
            if illegal:
                return Unusable(
                    "illegal", f'it chose "{answer.strip(" .!")[:_QUOTED_AT_MOST]}", which is not legal now'
                )
        return self._by_words(answer[5:]) if answer.startswith("play ") else None


def _words(text: str) -> _Words:
    """The words that tell moves apart. A filler is kept where there is nothing else, as in a move named "a"."""
    words = _WORD.findall(text)
    return tuple([word for word in words if word not in _FILLER] or words)


def _holds(whole: _Words, part: _Words) -> bool:
    return any(whole[start : start + len(part)] == part for start in range(len(whole) - len(part) + 1))


def _agrees(move: _Words, part: _Words) -> bool:
    """Whether a part of a move keeps its sense, unlike "attack" for "do not attack"."""
    return _NEGATION.intersection(move) <= set(part)
