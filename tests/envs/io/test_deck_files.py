"""Deck files: the forms that read alike, and the messages for those that do not."""

import os
from pathlib import Path

import pytest

from ludogym.envs._io.deck_file import MAX_BYTES, deck_csv, is_deck
from ludogym.envs.errors import LudogymError
from ludogym.envs.setup import game_spec, make_setup

FIXTURES = Path(__file__).parents[2] / "fixtures" / "decks"
DECK = {"gift": 12, "expert": 2, "bomb 2": 3, "Santa thief 1": 1}
CLEAN = (FIXTURES / "version-1.csv").read_text()


@pytest.fixture
def read(tmp_path):
    def read(content, game="beffababbo"):
        (tmp_path / "deck.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return make_setup(game, deck=tmp_path / "deck.csv").options["deck"]

    return read


@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_the_default_deck_reads_back(read, game):
    assert read(deck_csv(game_spec(game).default_deck), game) == game_spec(game).default_deck


def test_version_1_is_what_is_written():
    assert deck_csv(DECK) == CLEAN


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("[a-z]*")), ids=lambda path: path.name)
def test_files_as_people_save_them(path):
    assert make_setup("beffababbo", deck=str(path)).options["deck"] == DECK


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_separators_line_ends_and_encodings(read, separator, end, encoding):
    assert read(CLEAN.replace(",", separator).replace("\n", end).encode(encoding)) == DECK


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.upper(),
        CLEAN.replace(",", " , ").replace("\n", "\n,,\n\n"),
        f"My cards, by count\nExported,2024\n\n{CLEAN}",
        f"```csv\n{CLEAN}```",
        f"{CLEAN},18\n",
        f"{CLEAN},,a note alone\ncard,count\n",
        CLEAN.replace("12", "\uff11\uff12").replace("expert", "\u200bexpert"),
        CLEAN.replace("12", '="12"').replace(",3", ",'3").replace("bomb 2", '"bomb\n2"'),
        CLEAN.replace("12,", "12,counted twice, to be sure"),
        "no,card,count\n#1,gift,12\n#2,expert,2\n#3,bomb2,3\n#4,santa_thief_1,1",
    ],
)
def test_other_forms_of_the_same_deck(read, text):
    assert read(text) == DECK


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("card,count\n", "no cards below the header on line 1"),
        ("\ngift,12", "line 2: found 'gift,12', and no header"),
        ("card,count,count\ngift,1,2", "line 1: two columns are headed 'count'"),
        (CLEAN.replace("v1", "v2"), "line 1: ludogym-deck version '2' is unknown"),
        (f"police,4,\n{CLEAN}", "line 1: 'police' lies above the header on line 2"),
        (f"{CLEAN}\nGifts,3", "line 7: 'gift' is already listed on line 2"),
        (f"{CLEAN}red eye,3", "line 6: unknown card 'red eye'; write it like"),
        (f"{CLEAN}\x1b[2Jpolice,3", r"line 6: unknown card '\x1b[2Jpolice'"),
        (f"{CLEAN}#REF!,3", "line 6: unknown card '#REF!'"),
        (f"{CLEAN}police", "line 6: 'police' has no count"),
        (f"{CLEAN}police;4", "line 6: 'police;4' is one cell"),
        (f"{CLEAN},4", "line 6: the count '4' has no card"),
        (f"{CLEAN}police,2.5", "line 6: a count must be a whole number, 0 or more, not '2.5'"),
        (f"{CLEAN}police,-1", "line 6: a count must be a whole number"),
        (f"{CLEAN}police,=2+2", "line 6: a count must be a whole number"),
        (f"{CLEAN}police,2,5", "line 6: a second number follows the count '2'"),
        (f"{CLEAN}police,1.000", "line 6: the count '1.000' could mean 1 or 1000"),
        (f"{CLEAN}police,1e9", "line 6: the count of 'police' must be a whole number from 0 to 250"),
        (f"{CLEAN}Total,19", "line 6: the total says 19, but the rows above it add up to 18"),
        (f'{CLEAN}police,4,"new\nbomb 1,2,"old', 'line 6: a quote (") is left open'),
        (f'{CLEAN}"police,4\nbomb 1,2', 'line 6: a quote (") is left open'),
        (f'{CLEAN}police,4,"two\nlines"\nbomb,2', "line 8: unknown card 'bomb'"),
        (f"{CLEAN}police,120\nbomb 1,120", "258 cards; the limit for a deck is 250"),
        (b"PK\x03\x04", "it is a workbook"),
        (b"\x89PNG\r\n\x1a\n\0\0", "it is not text"),
        pytest.param(CLEAN.ljust(MAX_BYTES + 1), "the limit is 100,000", id="too-large"),
    ],
)
def test_a_fault_is_told_with_its_file_line_and_cause(read, content, message):
    with pytest.raises(LudogymError, match=r"deck\.csv: ") as error:
        read(content)
    assert message in str(error.value)


def test_facestamps_marks_may_be_joined_in_several_ways_but_must_differ(read):
    rows = "card,count\nRed-Wink,9\nblue nose and red eye,2\neyes green & ear_red,1\n"
    assert read(rows, "facestamp") == {"red wink": 9, "red eye + blue nose": 2, "green eye + red ear": 1}
    with pytest.raises(LudogymError, match=r"line 5: .* one mark twice"):
        read(f"{rows}red eye + red eye,1", "facestamp")


def test_a_faulty_deck_is_still_known_for_a_deck(tmp_path):
    texts = {"Carte;Quantité\nx;y": True, "ludogym-deck v9": True, "bot,win_share\nexpert,1": False, "\0\1": False}
    for text, known in texts.items():
        (tmp_path / "file").write_text(text, "utf-8")
        assert is_deck(tmp_path / "file") == known


def test_a_mapping_may_not_list_a_card_twice_either():
    with pytest.raises(LudogymError, match="already listed as 'gift'"):
        make_setup("beffababbo", deck={"gift": 5, "Gifts": 5})


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("missing.csv", "no such file"),
        ("a\0b", "no such file"),
        ("x" * 5000, "cannot read it"),
        (".", "a folder"),
        (os.devnull, "a pipe or a device"),
        ("", "a CSV file's path"),
    ],
    ids=lambda text: repr(text[:20]),
)
def test_a_path_that_is_no_file(path, message):
    with pytest.raises(LudogymError, match=message):
        make_setup("facestamp", deck=path)
