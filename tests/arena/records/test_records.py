import datetime
import json
import random
import warnings
from dataclasses import replace
from pathlib import Path

import pytest

import ludogym
from ludogym import LudogymError
from ludogym.arena._records import records
from ludogym.arena._records.ranking import ranking
from ludogym.arena._records.records import CutRecordWarning, GameRecord, append_record, read_records
from ludogym.arena._records.replay import narration

VERSION_1 = Path(__file__).parents[2] / "fixtures" / "records" / "version-1.jsonl"  # Never to be regenerated.
TEXT = VERSION_1.read_text()
LINES = TEXT.splitlines()
GAMES = read_records(VERSION_1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "games.jsonl"


def rewrite(path, data):
    path.unlink(missing_ok=True)  # Some file systems wait for the disk when a file is written over.
    path.write_bytes(data)


def played(name, **options):
    game, actions = ludogym.new_game(name, seed=2**64 - 1, **options), []
    while not game.is_over:
        actions.append(game.legal_actions()[0])
        game.step(actions[-1])
    return game, actions


def test_version_1_records_keep_opening_and_replaying():
    assert [record.game for record in GAMES] == ["facestamp"] * 2 + ["beffababbo"] * 3
    assert [record.replay().shares().tolist() for record in GAMES] == [json.loads(line)["shares"] for line in LINES]


@pytest.mark.parametrize(
    ("name", "options"), [("facestamp", {"num_players": 3}), ("beffababbo", {"deck": {"gift": 9, "bomb 2": 3}})]
)
def test_a_game_comes_back_exactly_with_its_own_deck(name, options, path):
    game, actions = played(name, **options)
    record = GameRecord.from_game(game, actions, ["Zoë\n"] * game.num_players)
    append_record(path, record)
    append_record(path, record)
    assert read_records(path) == [record, record]
    assert read_records(path)[0].replay().to_json() == game.to_json()
    positions = record.positions()
    assert len(positions) > len(actions) / 2 and not positions[0].is_over and positions[-1].text() == game.text()


def test_only_a_finished_game_with_its_own_moves_is_recorded():
    game, actions = played("facestamp")
    with pytest.raises(LudogymError, match="only a finished game"):
        GameRecord.from_game(ludogym.new_game("facestamp"), [], "ab")
    with pytest.raises(LudogymError, match="stop before the game ends"):
        GameRecord.from_game(game, actions[:-1], "ab")


def test_a_game_that_its_seed_does_not_deal_is_not_recorded():
    dealt = ludogym.new_game("facestamp", seed=1, max_turns=1, first_player=0)
    built = ludogym.new_game("facestamp", seed=1, max_turns=1, position={"player": 0, "faces": {0: ["eye"]}})
    for game in (built, *map(dealt.resample, range(5))):
        actions = []
        while not game.is_over:
            actions.append(game.legal_actions()[-1])
            game.step(actions[-1])
        with pytest.raises(LudogymError, match="a game from a built position"):
            GameRecord.from_game(game, actions, "ab")


@pytest.mark.parametrize("record", [GAMES[0], GAMES[2]], ids=["facestamp", "beffababbo"])
def test_each_decision_leads_to_the_next(record):
    games, actions = zip(*record.decisions(), strict=True)
    assert list(actions) == record.actions
    following = [game.to_json() for game in (*games[1:], record.replay())]
    for game, action, after in zip(games, actions, following, strict=True):
        game.step(action)
        assert game.to_json() == after


def test_the_time_comes_back_and_a_note_of_that_name_does_no_harm():
    timed = replace(GAMES[0], time=datetime.datetime(2026, 1, 2, 3, 4, tzinfo=datetime.UTC))
    assert GameRecord.from_json(timed.to_json()) == timed
    assert GameRecord.from_json(json.dumps(json.loads(LINES[0]) | {"time": "after tea"})) == GAMES[0]


def test_lenient_reading_names_each_bad_line_and_strict_reading_stops(path):
    long = "1" * (records.MAX_LINE + 9)
    path.write_text("\n".join(["junk", LINES[0], LINES[1].replace("facestamp", "chess"), long, LINES[2]]))
    notes = []
    assert read_records(path, on_bad=notes.append) == [GAMES[0], GAMES[2]]
    assert [note.split("line ")[1][0] for note in notes] == ["1", "3", "4"]
    with pytest.raises(LudogymError, match="line 1"):
        read_records(path)


def test_a_game_glued_to_a_stump_or_to_another_game_is_read(path):
    path.write_text(f"{LINES[0][:200]}{LINES[1]}{LINES[2]}\n")
    with pytest.warns(CutRecordWarning, match="line 1 is cut off after 200"):
        assert read_records(path) == GAMES[1:3]


def test_a_file_cut_at_any_byte_yields_the_whole_games_and_says_so(path):
    for line in (LINES[0], json.dumps(json.loads(LINES[2]) | {"bots": ["é"] * 3}).replace("\\u00e9", "é", 1)):
        for length in range(1, len(line.encode())):
            rewrite(path, f"{LINES[1]}\n".encode() + line.encode()[:length])
            notes = []
            assert read_records(path, notes.append) == [GAMES[1]]
            assert len(notes) == 1 and "line 2 is cut off" in notes[0]


def test_adding_to_a_cut_file_loses_nothing_more(path):
    path.write_text(TEXT[:-40])
    append_record(path, GAMES[0])
    assert path.read_text().startswith(TEXT[:-40])
    with pytest.warns(CutRecordWarning, match="line 5 is cut off"):
        assert read_records(path) == [*GAMES[:-1], GAMES[0]]


@pytest.mark.parametrize("content", [b"my notes\n", b'{"format": "other"}', b"\x89PNG\0\0", TEXT.encode("utf-16")])
def test_games_are_not_added_to_a_file_of_another_kind(content, path):
    path.write_bytes(content)
    with pytest.raises(LudogymError, match=r"name another|save it as UTF-8"):
        append_record(path, GAMES[0])
    assert path.read_bytes() == content


RESAVED = {
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16 with no mark": TEXT.encode("utf-16-be"),
    "windows": TEXT.replace("\n", "\r\n").encode(),
    "old mac": TEXT.replace("\n", "\r").encode(),
    "blank lines and spaces": ("\n" + TEXT.replace("\n", " \n\n\t")).encode(),
    "no last line end": TEXT.rstrip().encode(),
    "3.0 for 3": "\n".join(json.dumps(json.loads(line, parse_int=float)) for line in LINES).encode(),
    "joined files": b"".join(f"{line}\n".encode("utf-8-sig") for line in LINES),
    "sorted, with a note": "\n".join(
        json.dumps(json.loads(line) | {"note": 1}, sort_keys=True) for line in LINES
    ).encode(),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_file_reads_the_same(form, path):
    path.write_bytes(RESAVED[form])
    assert read_records(path) == GAMES


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 3}, "version 3 is unknown"),
        ({"version": 2}, "needs a forfeit"),
        ({"version": 2, "forfeit": {"seat": 9, "kind": "error", "reason": ""}}, "the forfeit's seat"),
        ({"version": 2, "forfeit": {"seat": 0, "kind": "late", "reason": ""}}, "the forfeit's kind"),
        ({"game": "chess"}, "unknown game"),
        ({"options": {"deck": "deck.csv"}}, "must map card names"),
        ({"seed": 1.5}, "seed must be"),
        ({"seed": 1e19}, "seed must be"),
        ({"actions": [999]}, "each action must be"),
        ({"bots": ["alone"]}, "one name a seat"),
        ({"bots": ["a" * 1001, "b"]}, "1,000 characters"),
        ({"shares": [0.7, 0.3]}, "shares must"),
        ({"shares": [float("nan"), 1]}, "shares must"),
        ({"date": "01/02/2025"}, "date must be"),
    ],
)
def test_a_bad_field_is_reported_with_its_line(change, words, path):
    path.write_text(f"{LINES[0]}\n\n{json.dumps(json.loads(LINES[0]) | change)}\n")
    with pytest.raises(LudogymError, match=f"line 3: .*{words}"):
        read_records(path)


def test_damage_inside_a_line_is_not_taken_for_a_cut(path):
    path.write_text(LINES[0].replace('"actions":[', '"actions":[,'))
    with pytest.raises(LudogymError, match="line 1: not valid JSON"):
        read_records(path)


@pytest.mark.parametrize(
    "text", [f"[{','.join(LINES)}]", json.dumps(json.loads(LINES[0]), indent=2), f"# mine\n{TEXT}"]
)
def test_json_in_another_layout_is_told_apart(text, path):
    path.write_text(text)
    with pytest.raises(LudogymError, match="each line must be one whole JSON object"):
        read_records(path, on_cut=lambda _: None)


def test_a_line_past_the_limit_is_refused(path):
    path.write_text("1" * (records.MAX_LINE + 1))
    with pytest.raises(LudogymError, match="longer than 16,777,216"):
        read_records(path)


def test_a_record_that_was_altered_does_not_replay():
    record = GAMES[0]
    with pytest.raises(LudogymError, match="shares differ"):
        replace(record, shares=record.shares[::-1]).replay()
    with pytest.raises(LudogymError, match=f"at move {len(record.actions) + 1}, the game is over"):
        replace(record, actions=[*record.actions, 0]).positions()


ODD = [
    None,
    True,
    -1,
    0,
    3,
    2**64,
    10**400,
    1.5,
    float("inf"),
    "",
    "x",
    "\ud800",
    "Jack",
    [],
    [[]],
    [0, 1],
    {},
    {"a": 1},
]


def mutated(value, generator):
    if not isinstance(value, dict | list) or not value or generator.random() < 0.15:
        return generator.choice(ODD)
    value, key = value.copy(), generator.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if generator.random() < 0.15:
        del value[key]
    else:
        value[key] = mutated(value[key], generator)
    return value


@pytest.mark.slow
def test_fuzzed_files_replay_or_are_refused_with_a_message(path):
    generator, refused = random.Random(0), 0
    for trial in range(3000):
        data = bytearray(generator.choice(LINES).encode())
        if trial % 3:
            data = json.dumps(mutated(json.loads(data), generator)).encode()
        else:
            at = generator.choice([0, generator.randrange(len(data))])
            splices = [generator.randbytes(3), b"", b"\n", b"[" * 5000, b"9" * 5000, b"\xff\xfe", b"\xff\xfe\0\0"]
            data[at : at + generator.randrange(4)] = generator.choice(splices)
        rewrite(path, data)
        try:
            with warnings.catch_warnings(action="ignore", category=CutRecordWarning):
                assert all(record.replay().is_over for record in read_records(path))
        except LudogymError as error:
            assert str(error).isprintable() and len(str(error)) < 2000
            refused += 1
    assert 2000 < refused < 3000


@pytest.mark.parametrize("record", [GAMES[0], GAMES[2]], ids=["facestamp", "beffababbo"])
def test_a_seats_narration_hides_the_other_hands(record):
    other = record.setup.sides[record.setup.seat_sides[1]]
    everything, seen = ("\n".join(narration(record, viewer)) for viewer in (None, 0))
    assert f"{other} is dealt a card" in seen and f"{other} is dealt a card" not in everything
    assert seen.endswith(record.replay().outcome())


def test_the_ranking_adds_up_wins_by_year(path, tmp_path):
    game, actions = played("beffababbo", num_players=1, max_rounds=1, deck={"gift": 1, "police": 30})
    assert game.shares().tolist() == [0.25] * 4
    append_record(path, replace(GameRecord.from_game(game, actions, ["me"]), date=datetime.date(1999, 12, 31)))
    result = ranking([VERSION_1, path, tmp_path / "." / path.name])
    shared, later = result.years
    assert (shared.year, shared.games, later.year, later.games, result.skipped) == (1999, 1, GAMES[2].date.year, 3, 2)
    assert [(side.place, side.wins, side.supported) for side in shared.standings] == [(1, 0.25, 1)] + [(1, 0.25, 0)] * 3
    wins = {name: sum(game.shares[side] for game in GAMES[2:]) for side, name in enumerate(GAMES[2].setup.sides)}
    assert {side.name: side.wins for side in later.standings} == wins
    assert [side.wins for side in later.standings] == sorted(wins.values(), reverse=True)


def test_the_ranking_refuses_a_forged_result_and_a_file_with_nothing_to_rank(path):
    append_record(path, GAMES[0])
    with pytest.raises(LudogymError, match="no beffababbo game to rank"):
        ranking(path)
    append_record(path, replace(GAMES[2], shares=[0.25] * 4))
    with pytest.raises(LudogymError, match="game 2: the record does not replay"):
        ranking(path)
