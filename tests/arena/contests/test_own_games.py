"""A user's game in the arena and on the command line: its options and its payoffs."""

import csv
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from ludogym import GameRecord, LudogymError, collect, match, read_records, tournament
from ludogym.arena._contests import shards

pytestmark = pytest.mark.usefixtures("own_games")
FLAGS = "--ante 2 --rake 3 --no-open-hands --blinds 1,2 --style 8 --gifts 40 --option-seed 9"
OPTIONS = {"ante": 2, "rake": 3.0, "open_hands": False, "blinds": [1, 2], "style": "8", "gifts": "40", "seed": 9}


def payoffs_of(name, records):
    return [paid for record in records for bot, paid in zip(record.bots, record.payoffs, strict=True) if bot == name]


@pytest.mark.parametrize(
    "line",
    [
        f"match misere expert random {FLAGS}",
        f"tournament {FLAGS} MISERE expert random",
        f"collect misere expert random --out data.npz {FLAGS}",
    ],
)
def test_its_options_are_flags_of_their_own_types(ludogym, line):
    result = json.loads(ludogym(f"{line} --games 2 --seed 5 --json")[1])
    assert result["seed"] == 5 and repr({name: result["options"][name] for name in OPTIONS}) == repr(OPTIONS)


def test_help_shows_its_flags_and_another_game_refuses_them(ludogym):
    for command in ("match", "train", "play", "deck"):
        out = ludogym(f"{command} misere --help")[1]
        assert "misere's ante (default 1)" in out and "--max-turns" not in out
    code, _, err = ludogym("match facestamp random random --ante 2")
    assert code == 2 and "--ante" in err


def test_its_option_wins_over_a_newer_keyword_of_that_name(ludogym):
    result = match("misere", ["random"] * 2, games=2, until_decided=True, margin=3)
    assert (result.options["margin"], result.lead.margin) == (3, 0.01)
    result = json.loads(ludogym("match misere random random --until-decided --margin 2 --option-margin 3 --json")[1])
    assert (result["options"]["margin"], result["lead"]["margin"]) == (3, 2)


def test_a_broken_game_is_named_and_harms_no_other(ludogym):
    code, _, err = ludogym("match broken random random --ante 2")
    assert code == 2 and "'broken' cannot be loaded" in err and "no_such_module" in err
    assert ludogym("match facestamp random random --games 2 --record broken")[0] == 0
    assert ludogym("match --help")[0] == 0


@pytest.mark.slow
def test_help_for_our_games_loads_no_numba():
    code = "import sys; sys.modules['numba'] = None; import ludogym.cli as c; c.main(['collect', 'facestamp', '-h'])"
    assert "--max-turns" in subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.parametrize("seats", [2, 3])
def test_a_match_reports_the_payoffs_that_its_records_hold(seats, tmp_path, monkeypatch):
    bots = ["expert", "random", "other=random"][:seats]
    result, records = match("misere", bots, games=301, record=tmp_path / "games"), read_records(tmp_path / "games")
    assert [record.payoffs for record in records] == [record.replay().returns().tolist() for record in records]
    for bot in result.bots:
        assert bot.payoff == pytest.approx(np.mean(payoffs_of(bot.name, records)))
        assert bot.payoff_low < bot.payoff < bot.payoff_high < bot.payoff_low + 0.1
    assert [side.payoff for side in result.sides] == pytest.approx(np.mean([each.payoffs for each in records], 0))
    assert f"{result.bots[0].payoff:+.3f}" in str(result) and "payoff_low" in result.to_dict()["bots"][0]
    monkeypatch.setattr(shards, "MAX_BATCH", 15)
    assert match("misere", bots, games=301) == result


@pytest.mark.slow
def test_payoff_intervals_cover_the_long_runs_mean():
    truth = match("misere", ["expert", "random"], games=100_000, seed=1000).bots[0].payoff
    short = [match("misere", ["expert", "random"], games=60, seed=seed).bots[0] for seed in range(100)]
    assert sum(bot.payoff_low <= truth <= bot.payoff_high for bot in short) >= 92


def test_a_verdict_goes_by_payoff():
    result = match("misere", ["expert", "random"], games=10_000, until_decided=True)
    assert result.verdict == "worse" and result.bots[0].win_share > 0.5
    assert result.lead.value == pytest.approx(result.bots[0].payoff) and result.lead.high < 0


@pytest.mark.slow
def test_a_tournament_ranks_by_payoff(ludogym):
    line = "tournament misere expert random --players 3 --games 150 --record games --csv t.csv --chart t.svg --json"
    for bot in json.loads(ludogym(line)[1])["bots"]:
        assert bot["payoff"] == pytest.approx(np.mean(payoffs_of(bot["name"], read_records("games"))))
    with open("t.csv") as file:
        best, worst = csv.DictReader(file)
    assert best["name"] == "random" and float(best["payoff_low"]) > float(worst["payoff_high"])
    assert "Payoff" in str(tournament("misere", ["expert", "random"], games=2))


def test_a_dataset_holds_the_payoffs_and_a_forged_one_does_not_replay(tmp_path):
    data = collect("misere", ["expert", "random"], games=10, record=tmp_path / "games")
    records = read_records(tmp_path / "games")
    assert data.returns == pytest.approx(np.array([record.payoffs for record in records])[data.games, data.seats])
    assert GameRecord.from_game(records[0].replay(), records[0].actions, "ab").payoffs == records[0].payoffs
    with pytest.raises(LudogymError, match="its moves give the payoffs"):
        replace(records[0], payoffs=[5, -5]).replay()
