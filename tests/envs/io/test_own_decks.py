"""`ludogym deck`, and a deck file wherever a deck is taken."""

import csv
import json
from dataclasses import replace

import gymnasium as gym
import pettingzoo
import pytest
from files.samples import write_small_policy

from ludogym.arena._analysis.deck_check import check_deck
from ludogym.arena._records.records import read_records
from ludogym.cli import main
from ludogym.envs._io.deck_file import deck_csv
from ludogym.envs.errors import LudogymError
from ludogym.envs.setup import game_spec
from ludogym.policies.loading import load_policy

DEFAULT = game_spec("facestamp").default_deck
OWN = {**DEFAULT, "pink wink": 2}


@pytest.fixture
def deck(tmp_path):
    (tmp_path / "own.csv").write_text(deck_csv(OWN))
    return tmp_path / "own.csv"


@pytest.fixture
def run(capsys):
    def run(*words):
        main(list(map(str, words)))
        return capsys.readouterr().out

    return run


def test_the_command_prints_a_plain_csv(run):
    rows = csv.DictReader(run("deck", "facestamp").splitlines())
    assert {row["card"]: int(row["count"]) for row in rows} == DEFAULT
    assert json.loads(run("deck", "beffababbo", "--gifts", 40, "--json"))["deck"]["gift"] == 40


def test_a_file_may_be_named_in_three_ways(run, deck):
    reports = {run("deck", "facestamp", "--games", 50, *way) for way in ([deck], ["--deck", deck], ["--check", deck])}
    (report,) = reports
    assert "64 cards of 39 kinds" in report and "ludogym train facestamp --deck FILE" in report
    assert "'learned' bot can play" in run("deck", "facestamp", "--check", "--games", 50)


def test_a_simulation_finds_a_known_length_and_a_known_result():
    # Each player is dealt four gifts and must place one in each column.
    report = check_deck("beffababbo", {"gift": 16}, games=40)
    assert (report.length.low, report.length.mean, report.length.longest, report.capped_share) == (16, 16, 16, 0)
    assert [side.win_share for side in report.sides] == [0.25] * 4


@pytest.mark.parametrize(("options", "first"), [({}, 0), ({"first_player": 2}, 2)])
def test_the_first_player_leads_the_last(options, first):
    sides = check_deck("facestamp", num_players=3, **options).sides
    assert sides[first].low > sides[first - 1].high


def test_the_cap_is_counted():
    report = check_deck("facestamp", games=400, max_turns=25)
    assert 0.05 < report.capped_share < 0.95 and report.length.low <= report.length.median <= report.length.high


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ("red wink,12", ["--players", 3], "3 players need at least 17"),
        ("red eye,20", [], "nobody can win"),
        ("red eye,20\nblue wink,1", ["--max-turns", 50], "nobody can win"),  # The wink never fits.
        ("red wink,x", [], "line 2"),
        ("red wink,20", ["--games", 10**9], "games must be a whole number from 1 to 10,000,000"),
    ],
)
def test_a_bad_deck_exits_with_2(run, deck, capsys, rows, flags, message):
    deck.write_text(f"card,count\n{rows}")
    with pytest.raises(SystemExit, match="2"):
        run("deck", "facestamp", deck, "--games", 20, *flags)
    output = capsys.readouterr()
    assert message in output.err and not output.out


def test_every_environment_takes_a_file(deck):
    env_id, actions = "ludogym/FaceStamp-v0", len(OWN) + 9
    assert gym.make(env_id, deck=deck, opponents="expert").reset(seed=0)[1]["action_mask"].shape == (actions,)
    assert gym.make_vec(env_id, 2, deck=str(deck), opponents=None).single_action_space.n == actions
    env = pettingzoo.make("aec", env_id, deck=deck)
    assert env.action_space(env.possible_agents[0]).n == actions


def test_records_and_policies_outlive_the_deck_file(run, deck, tmp_path):
    policy, records = write_small_policy(tmp_path / "own.safetensors", "facestamp", deck=deck), tmp_path / "games.jsonl"
    run("match", "facestamp", policy, "expert", "--games", 2, "--deck", deck, "--record", records)
    deck.unlink()
    assert read_records(records)[0].options["deck"] == load_policy(policy).setup.options["deck"] == OWN
    assert "win" in run("replay", records).splitlines()[-1]


def test_a_plain_network_fits_other_counts_but_not_other_kinds(deck):
    assert load_policy("learned-v1", "facestamp", deck={**DEFAULT, "red eye": 9}).setup.options["deck"]["red eye"] == 9
    with pytest.raises(LudogymError, match=r"adds pink wink.*ludogym train facestamp --deck"):
        load_policy("learned-v1", "facestamp", deck=deck)


def test_learned_plays_a_deck_of_other_kinds(deck):
    report = check_deck("facestamp", deck, games=20, bot="learned")
    assert report.fits_learned and report.capped_share == 0


def test_a_bot_with_memory_gets_its_context_and_hears_of_each_end():
    class Counting:
        def __init__(self):
            self.began, self.ended, self.events = [], [], 0

        def act(self, observations, masks, seeds, context):
            self.began += context.ids[context.first].tolist()
            self.events += context.events[..., 0].any(axis=1).sum()
            return masks.argmax(axis=1)

        def end(self, ids, rewards):
            self.ended += ids.tolist()

    report = check_deck("facestamp", games=5, bot=(bot := Counting()))
    assert sorted(bot.began) == sorted(bot.ended) and len(set(bot.ended)) == 10
    assert bot.events == round(5 * report.length.mean)


def test_a_game_with_no_deck_is_checked_but_not_printed(run, capsys, monkeypatch):
    def configure():
        setup = spec.configure(max_turns=200)
        setup.options = {}
        return setup

    spec = game_spec("facestamp")
    monkeypatch.setattr("ludogym.envs.facestamp.SPEC", replace(spec, configure=configure, default_deck={}))
    monkeypatch.setattr("ludogym.arena._analysis.deck_check.ships_network", lambda game: False)
    report = run("deck", "facestamp", "--check", "--games", 10, "--bot", "random")
    assert report.startswith("facestamp\n10 games with random") and "learned" not in report
    with pytest.raises(SystemExit, match="2"):
        run("deck", "facestamp")
    assert "has no deck to print" in capsys.readouterr().err
