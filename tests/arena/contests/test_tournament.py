import csv
import json
from collections import Counter

import pytest
from arena_bots import FAULTS, Faulty, First

from ludogym import LudogymError
from ludogym.arena._contests.running import BotFault
from ludogym.arena._contests.tournament import seatings, tournament
from ludogym.arena._records.records import read_records
from ludogym.arena._reports.exports import write_chart, write_csv

AWKWARD = ["=1+1", " @SUM(A1)", "-2;=3", "[bold]x[/]:smile:", "$\\nonsense{$", "\x1b[2Jred\nline", '象 "a",b']


@pytest.mark.slow
@pytest.mark.parametrize("seats", [2, 3, 4])
@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_ratings_tell_the_bots_apart_however_they_are_listed(game, seats):
    result = tournament(game, ["greedy", "random", "expert"], games=240, num_players=seats)
    greedy, random, expert = result.bots
    assert random.high < greedy.low < greedy.high < expert.low
    assert sum(bot.rating for bot in result.bots) == pytest.approx(0, abs=1e-6)
    assert result.games == 240 * result.tables and json.dumps(result.to_dict(), allow_nan=False)
    again = tournament(game, ["expert", "greedy", "random"], games=240, num_players=seats)
    assert again.bots == [expert, greedy, random] and again.cross_table[0][1] == result.cross_table[2][0]
    assert str(again) == str(result)


def test_the_cross_table_is_what_the_recorded_games_add_up_to(tmp_path):
    names = ["greedy", "random", "expert", "first"]
    result = tournament("beffababbo", [*names[:3], First()], games=30, num_players=3, record=tmp_path / "games")
    wins = Counter()
    for record in read_records(tmp_path / "games"):
        for bot, share in zip(record.bots, record.shares, strict=False):
            wins.update({(bot, other): share for other in record.bots})
    for one, bot, row in zip(names, result.bots, result.cross_table, strict=True):
        assert bot.win_share == pytest.approx(wins[one, one] / bot.games)
        for other, cell in zip(names, row, strict=True):
            share = wins[one, other] / (wins[one, other] + wins[other, one])
            assert cell is None if one == other else cell.share == pytest.approx(share)


@pytest.mark.parametrize(
    ("bots", "seats", "count"), [(5, 2, 10), (5, 3, 20), (5, 4, 30), (2, 3, 2), (2, 4, 4), (3, 4, 9)]
)
def test_every_bot_sits_equally_often_and_after_every_other(bots, seats, count):
    tables = seatings(bots, seats)
    held = Counter(bot for table in tables for bot in table)
    follows = Counter((table[at - 1], bot) for table in tables for at, bot in enumerate(table) if table[at - 1] != bot)
    assert len(tables) == count and len(held) == bots and len(set(held.values())) == 1
    assert len(follows) == bots * (bots - 1) and len(set(follows.values())) == 1


def test_an_anchor_is_at_0_by_its_label_or_as_it_was_given():
    own = First()
    bots = {"strong": "expert", "weak": "random", "own": own}
    free = tournament("facestamp", bots, games=40).bots
    for anchor, place in [("weak", 1), ("random", 1), ("strong=expert", 0), (own, 2)]:
        result = tournament("facestamp", bots, games=40, anchor=anchor)
        zero = result.bots[place]
        assert (zero.rating, zero.low, zero.high, result.anchor) == (0, 0, 0, zero.name)
        assert [bot.rating for bot in result.bots] == pytest.approx([bot.rating - free[place].rating for bot in free])


def test_a_bot_entered_twice_is_numbered():
    result = tournament("facestamp", ["random", "random", First("random #2")], games=2)
    assert [bot.name for bot in result.bots] == ["random", "random #2", "random #2 #2"]


def test_a_fault_leaves_a_result_for_the_tables_played(tmp_path):
    faulty = Faulty(FAULTS["is not legal"], moves=0)
    faulty.name = "worst"
    with pytest.raises(BotFault, match="'worst'") as caught:
        tournament("facestamp", ["greedy", "random", faulty], games=20)
    result = caught.value.result
    assert result.games == 20 and not result.complete and result.cross_table[0][2] is None
    assert "stopped early" in str(result) and json.dumps(result.to_dict(), allow_nan=False)


def test_names_stay_text_in_the_table_the_csv_and_the_chart(tmp_path):
    result = tournament("facestamp", [First(name) for name in AWKWARD], games=2)
    assert "[bold]x[/]:smile:" in str(result) and "\\x1b[2Jred\\nline" in str(result) and "\x1b" not in str(result)
    write_csv(result, tmp_path / "ratings.csv")
    with open(tmp_path / "ratings.csv", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)
    texts = [cell for row in (header, *rows) for cell in row if isinstance(cell, str)]
    assert not any(cell.strip().startswith(tuple("=+-@")) for cell in texts)
    assert {row[0].removeprefix("'") for row in rows} == {bot.name for bot in result.bots}
    write_chart(result, tmp_path / "ratings.svg")  # As mathematics, the name with dollars would not parse.
    assert "$\\nonsense{$" in (tmp_path / "ratings.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("bots", "arguments", "words"),
    [
        (1, {}, "from 2 to 64"),
        (65, {}, "from 2 to 64"),
        (64, {}, "more than 5,000 tables"),
        (2, {"num_players": 1}, "at least 2 players"),
        (4, {"games": 10**9}, "pass the limit"),
    ],
)
def test_limits(bots, arguments, words):
    with pytest.raises(LudogymError, match=words):
        tournament("beffababbo", ["random"] * bots, **arguments)
