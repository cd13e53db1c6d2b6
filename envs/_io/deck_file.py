"""Reading and writing a deck as CSV, in one format for all games.

The writer produces plain `card,count` rows. The reader also accepts what spreadsheets and people make of such a file:
other separators, French headings, a title above the header, comments, extra columns and a row of totals.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from ludogym.envs._io.spelling import folded
from ludogym.envs._io.text_files import read_text
from ludogym.envs.errors import LudogymError, shown

FORMAT = "ludogym-deck"
VERSION = 1
MAX_BYTES = 100_000  # Under the csv module's limit for one cell.
MAX_TITLE_LINES = 100

_SEPARATORS = ",;\t|"
# The accepted headings, in English and then in French, normalised as by `_heading`. If a row has several, the one
# that is listed first here is used.
_CARD_HEADINGS = (
    *("card", "cards", "card name", "name"),
    *("carte", "cartes", "nom de la carte", "nom de carte", "nom des cartes", "nom"),
)
_COUNT_HEADINGS = (
    *("count", "counts", "copies", "quantity", "qty"),
    *(
        "quantite",
        "quantites",
        "qte",
        "exemplaires",
        "nombre d exemplaires",
        "nombre de cartes",
        "nombre",
        "nbre",
        "nb",
    ),
)
_TOTALS = (
    *("total", "totals", "sum", "grand total"),
    *("totaux", "somme", "total general", "total des cartes", "nombre total"),
)
_VERSION_MARK = re.compile(r"ludogym[-_ ]?deck[-_ ]?v(?:ersion)? ?([0-9]+)", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?[0-9]{1,18}([.,][0-9]{0,18})?(e[+-]?[0-9]{1,2})?", re.IGNORECASE)
_MAY_BE_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}[.,]000")
# A comment starts with # or a Markdown code fence. A row's number (#1) and a spreadsheet's error (#REF!, #N/A) do not.
_COMMENT = re.compile(r'\s*(```|"?#(?![0-9]|[A-Z/0]+[!?]|N/A))')
_QUOTES = "\"'\u2018\u2019\u201c\u201d\u201e\u00ab\u00bb"


class _Header(NamedTuple):
    """The header row: its line number, its separator, its headings, and the columns of the cards and the counts."""

    line: int
    separator: str
    cells: list[str]
    card: int
    count_at: int

    def pick(self, cells: list[str]) -> tuple[str, str]:
        """A row's card and count, as typed."""
        card, count = (cells[at] if at < len(cells) else "" for at in (self.card, self.count_at))
        return card, count


def deck_csv(counts: Mapping[str, int]) -> str:
    """A deck as CSV text.

    The format's version is the heading of an empty third column, which a spreadsheet keeps even when it sorts the rows.
    """
    out = io.StringIO()
    rows = [("card", "count", f"{FORMAT} v{VERSION}"), *((name, count, "") for name, count in counts.items())]
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()


def is_deck(path: Path) -> bool:
    """Whether the file has a deck's header or version mark, whatever is wrong with the rest of it."""
    try:
        lines = read_text(path, MAX_BYTES).split("\n")[: MAX_TITLE_LINES + 1]
    except LudogymError:
        return False
    return any(_VERSION_MARK.search(text) or _columns(text, separator) for text in lines for separator in _SEPARATORS)


def read_rows(path: Path, card_name: Callable[[str], str]) -> Iterator[tuple[int, str, int]]:
    """Yield each card's line number, its name as typed, and its count.

    `card_name` is the game's parser of card names, which raises `LudogymError` for a name that it does not know.
    """
    lines = read_text(path, MAX_BYTES).split("\n")
    header = _find_header(lines)
    _check_title(lines, header, card_name)
    total = 0
    for line, cells in _rows(lines, header):
        name, typed = header.pick(cells)
        try:
            if _is_split(cells, header):
                raise LudogymError(f"a second number follows the count {shown(typed)}; write one whole number")
            if not typed:
                raise LudogymError(_no_count(name, header))
            count = _count(typed)
            if name and _heading(name) not in _TOTALS:
                total += count
                yield line, name, count
            elif count != total:
                raise LudogymError(
                    f"the total says {count:,}, but the rows above it add up to {total:,}"
                    if name
                    else f"the count {shown(typed)} has no card"
                )
        except LudogymError as error:
            raise LudogymError(f"line {line}: {error}") from None
    if not total:
        raise LudogymError(f"it lists no cards below the header on line {header.line}")


def _find_header(lines: list[str]) -> _Header:
    """Find the first line that names both a card column and a count column. The lines above it are a title."""
    for line, text in enumerate(lines[: MAX_TITLE_LINES + 1], 1):
        for found in _VERSION_MARK.findall(text):
            if found not in map(str, range(1, VERSION + 1)):
                known = f"this release reads up to version {VERSION}"
                raise LudogymError(f"line {line}: {FORMAT} version {shown(found)} is unknown; {known}")
        for separator in _SEPARATORS:
            if columns := _columns(text, separator):
                cells, card, count = columns
                if twice := [name for name in (card, count) if cells.count(name) > 1]:
                    raise LudogymError(f"line {line}: two columns are headed '{twice[0]}'; rename one")
                return _Header(line, separator, cells, cells.index(card), cells.index(count))
    for line, text in enumerate(lines, 1):
        if text.strip():
            raise LudogymError(
                f"line {line}: found {shown(text)}, and no header; put the line card,count above the cards"
            )
    raise LudogymError("it is empty")


def _columns(text: str, separator: str) -> tuple[list[str], str, str] | None:
    """A header line's headings, with the one for the cards and the one for the counts; None for any other line."""
    cells = [*map(_heading, _cells(text, separator))]
    cards, counts = ([name for name in names if name in cells] for names in (_CARD_HEADINGS, _COUNT_HEADINGS))
    return (cells, cards[0], counts[0]) if cards and counts else None


def _check_title(lines: list[str], header: _Header, card_name: Callable[[str], str]) -> None:
    """Refuse a card above the header. Sorting a sheet can put cards there, and they would be skipped as a title."""
    for line, text in enumerate(lines[: header.line - 1], 1):
        name, count = header.pick(_cells(text, header.separator))
        try:
            card_name(name)
        except LudogymError:
            continue
        if count and not _COMMENT.match(text):
            raise LudogymError(f"line {line}: {shown(name)} lies above the header on line {header.line}; move it below")


def _rows(lines: list[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row below the header, except blank rows and repeated headers."""
    # Comments are blanked first, since a quote in one would open a cell.
    below = ("\n" if _COMMENT.match(text) else f"{text}\n" for text in lines[header.line :])
    reader = csv.reader(below, delimiter=header.separator, skipinitialspace=True)
    line = header.line + 1
    for raw in reader:
        cells = [*map(_plain, raw)]
        short = len(raw) <= max(header.card, header.count_at)
        # A quoted cell may span lines. If one of its later lines looks like a card's row, the quote was a slip.
        within = (text for at, cell in enumerate(raw) if short or at != header.card for text in cell.split("\n")[1:])
        if any(_NUMBER.fullmatch(header.pick(_cells(text, header.separator))[1]) for text in within):
            raise LudogymError(f'line {line}: a quote (") is left open, which hides the rows after it')
        name, count = header.pick(cells)
        is_header = _heading(name) in _CARD_HEADINGS and _heading(count) in _COUNT_HEADINGS
        if (name or count or (short and any(cells))) and not is_header:
            yield line, cells
        line = header.line + reader.line_num + 1


def _cells(text: str, separator: str) -> list[str]:
    return [*map(_plain, next(csv.reader([text], delimiter=separator, skipinitialspace=True)))]


def _plain(cell: str) -> str:
    """Strip what spreadsheets and word processors add to a cell: odd spaces, invisible marks and quotes."""
    letters = (letter for letter in unicodedata.normalize("NFKC", cell) if unicodedata.category(letter) != "Cf")
    text = " ".join("".join(letters).split())
    return (text[1:] if text.startswith('="') else text).strip(f"{_QUOTES} ")


def _heading(cell: str) -> str:
    return folded(_plain(cell).replace("_", " ")).strip("#:*. ")


def _is_split(cells: list[str], header: _Header) -> bool:
    """Whether a comma in the count, as in 2,5 or 1,000, has pushed its end into a column that is not for numbers."""
    after = header.count_at + 1
    if header.separator != "," or after >= len(cells) or not cells[after].isdigit() or cells[after] in ("0", "00"):
        return False
    heading = header.cells[after] if after < len(header.cells) else ""
    return not heading or len(cells) > len(header.cells) or bool(_VERSION_MARK.search(heading))


def _no_count(name: str, header: _Header) -> str:
    """The error message for a row that has no count."""
    if any(separator in name for separator in _SEPARATORS):
        return (
            f"{shown(name)} is one cell; separate the card from its count with {header.separator!r}, as the header does"
        )
    return f"{shown(name) if name else 'the row'} has no count; write 0 to leave a card out, or start a note with #"


def _count(typed: str) -> int:
    if _MAY_BE_THOUSANDS.fullmatch(typed):
        raise LudogymError(f"the count {shown(typed)} could mean {typed[:-4]} or {typed[:-4]}000; write digits alone")
    if not _NUMBER.fullmatch(typed) or (number := Decimal(typed.replace(",", "."))) < 0 or number != int(number):
        raise LudogymError(f"a count must be a whole number, 0 or more, not {shown(typed)}")
    return int(number)
