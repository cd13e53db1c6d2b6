import json
import pickle
import signal

import numpy as np
import pytest
from arena_bots import FAULTS, Faulty, First, raising

from ludogym import LudogymError, PolicyError
from ludogym.arena._contests import shards
from ludogym.arena._contests.match import match
from ludogym.arena._contests.running import BotFault, Interrupted
from ludogym.arena._records.records import read_records
from ludogym.arena._stats.tally import Tally

TABLES = [*(("facestamp", seats) for seats in (2, 3, 4)), *(("beffababbo", seats) for seats in (1, 2, 3, 4))]
MIXED = ["greedy", "random", "expert", First()]


@pytest.mark.parametrize(("game", "seats"), TABLES)
def test_the_result_is_what_the_recorded_games_add_up_to(game, seats, tmp_path):
    result = match(game, MIXED[:seats], games=101, record=tmp_path / "games")
    records = read_records(tmp_path / "games")
    assert result.games == len(records) == 101 and result.complete
    assert [bot.name for bot in result.bots] == ["greedy", "random", "expert", "first"][:seats]
    shares, sides = np.array([record.replay().shares() for record in records]), records[0].setup.seat_sides
    for bot in result.bots:
        own = [row[sides[record.bots.index(bot.name)]] for record, row in zip(records, shares, strict=True)]
        assert bot.low <= bot.win_share == pytest.approx(np.mean(own)) and bot.win_share <= bot.high
    assert [side.win_share for side in result.sides] == pytest.approx(shares.mean(0))
    assert json.loads(json.dumps(result.to_dict()))["bots"][0].keys() == {
        *("name", "win_share", "low", "high", "faults", "retired")
    }


def test_the_bots_rotate_while_the_deal_and_the_characters_stay(tmp_path):
    bots = [First(name) for name in "abc"]
    result = match("beffababbo", bots, games=6, record=tmp_path / "games", characters=["Bunny", "Jack", "Santa"])
    records = read_records(tmp_path / "games")
    assert ["".join(record.bots) for record in records] == ["abc", "cab", "bca", "acb", "bac", "cba"]
    assert [record.seed for record in records] == [records[0].seed] * 3 + [records[3].seed] * 3
    assert records[0].seed != records[3].seed
    assert {side.name: side.seat for side in result.sides} == {"Santa": 2, "Befana": None, "Bunny": 0, "Jack": 1}


@pytest.mark.parametrize(("game", "seats"), TABLES)
def test_identical_bots_score_exactly_alike(game, seats):
    shares = [bot.win_share for bot in match(game, ["random"] * seats, games=120).bots]
    assert shares == pytest.approx([shares[0]] * seats, abs=1e-12) and shares[0] > 0


@pytest.mark.parametrize("seats", [3, 4])
@pytest.mark.slow
def test_identical_bots_score_alike_wherever_a_stronger_one_is_listed(seats):
    others = match("beffababbo", ["expert", *["greedy"] * (seats - 1)], games=2400).bots[1:]
    assert max(bot.low for bot in others) < min(bot.high for bot in others)


@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_the_batch_size_changes_nothing(game, tmp_path, monkeypatch):
    whole = match(game, MIXED[:3], games=50, seed=3, record=tmp_path / "whole")
    monkeypatch.setattr(shards, "MAX_BATCH", 3)
    assert match(game, MIXED[:3], games=50, seed=3, record=tmp_path / "cut") == whole
    assert [record.actions for record in read_records(tmp_path / "cut")] == [
        record.actions for record in read_records(tmp_path / "whole")
    ]


def test_neighbouring_seeds_share_no_deal_and_a_shard_finds_its_own():
    first, second = (shards.deal_seeds(seed, (), range(10_000)) for seed in (0, 1))
    assert len({*first, *second}) == 20_000 and first.max() < 2**53
    assert (shards.deal_seeds(0, (), range(4000, 8200)) == first[4000:8200]).all()


def test_a_bot_that_keeps_what_it_was_shown_meets_no_deal_again_when_unpaired(tmp_path):
    class Keeper(First):
        """Keeps its `seeds`, each of which identifies a deal and a seat."""

        def act(self, observations, masks, seeds):
            self.seen.update(seeds.tolist())
            return super().act(observations, masks, seeds)

    def seen(first, **arguments):
        keeper = Keeper()
        keeper.seen = set()
        match("facestamp", [keeper, First()] if first else [First(), keeper], games=200, max_turns=2, **arguments)
        return keeper.seen

    assert seen(True) == seen(False)  # Paired, it is shown all that its opponent is.
    assert not seen(True, paired=False) & (seen(False, paired=False) | seen(True))
    assert not seen(True, paired=False, seed=None) & (seen(True, paired=False) | seen(False, paired=False))


def test_unpaired_games_have_their_own_seeds_however_they_are_cut(tmp_path, monkeypatch):
    whole = match("beffababbo", MIXED[:3], games=50, paired=False, record=tmp_path / "games")
    records = read_records(tmp_path / "games")
    assert len({record.seed for record in records}) == 50 and max(record.seed for record in records) < 2**53
    assert len({tuple(record.bots) for record in records}) == 6 and "unpaired" in str(whole)
    monkeypatch.setattr(shards, "MAX_BATCH", 12)
    assert match("beffababbo", MIXED[:3], games=50, paired=False) == whole


class Remembering(First):
    """Counts each seat's decisions under its id, and fails after `moves` of them in all."""

    def __init__(self, moves=10**9):
        super().__init__("remembering")
        self.open, self.ended, self.moves = {}, [], moves

    def act(self, observations, masks, seeds, context):
        for key, first in zip(context.ids.tolist(), context.first, strict=True):
            assert first == (key not in self.open)
            self.open[key] = self.open.get(key, 0) + 1
        self.moves -= len(masks)
        return masks.argmax(1) if self.moves >= 0 else None

    def end(self, ids, rewards):
        self.ended += [(self.open.pop(key), reward) for key, reward in zip(ids.tolist(), rewards, strict=True)]


@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_a_bot_with_memory_hears_the_end_of_each_seat_that_it_held(game, tmp_path):
    bot = Remembering()
    match(game, [bot, "greedy", bot], games=20, record=tmp_path / "games")
    ends = [(record.replay(), record.bots) for record in read_records(tmp_path / "games")]
    held = [(end, seat) for end, names in ends for seat in range(3) if names[seat] == bot.name]
    assert not bot.open
    assert sorted(bot.ended) == sorted((end.state.decisions[seat], end.returns()[seat]) for end, seat in held)


def test_a_bot_with_memory_hears_of_the_games_that_a_fault_cut_short():
    bot = Remembering(moves=300)
    with pytest.raises(BotFault, match="returned None"):
        match("facestamp", [bot, "greedy"])
    assert bot.ended and not bot.open


def test_games_that_reach_the_cap_are_counted():
    assert match("facestamp", ["random"] * 2, games=20, max_turns=2).capped_share == 1
    assert match("facestamp", ["greedy"] * 2, games=20).capped_share == 0
    assert "20 ended by the cap" in str(match("beffababbo", ["random"] * 2, games=20, max_rounds=1))


def test_progress_runs_up_to_the_total():
    calls = []
    match("facestamp", ["random"] * 2, games=99, progress=lambda *call: calls.append(call))
    assert len(calls) > 1 and calls == sorted(calls) and calls[-1] == (99, 99)


@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
@pytest.mark.parametrize("words", FAULTS)
def test_a_faulty_bot_is_named_and_the_finished_games_are_kept(game, words, tmp_path):
    with pytest.raises(PolicyError, match=f"bot 'faulty' .*{words}") as caught:
        match(game, ["greedy", Faulty(FAULTS[words])], record=tmp_path / "games")
    records, fault = read_records(tmp_path / "games"), caught.value
    assert "game seed" in str(fault) or "end the program" in words
    assert 0 < fault.result.games == len(records) < 1200 and not fault.result.complete
    assert all(record.replay().is_over for record in records)
    assert pickle.loads(pickle.dumps(fault)).result == fault.result


def test_a_fault_keeps_the_bots_own_traceback_and_an_empty_result_claims_nothing():
    with pytest.raises(BotFault) as caught:
        match("facestamp", ["greedy", Faulty(raising(KeyError("x")), moves=0)])
    assert isinstance(caught.value.__cause__, KeyError)
    assert [(bot.low, bot.high) for bot in caught.value.result.bots] == [(0, 1)] * 2


def test_ctrl_c_keeps_the_finished_games_of_the_batch_in_play(tmp_path, monkeypatch):
    monkeypatch.setattr(shards.Cutter, "__iter__", lambda _: iter([shards.Shard(0, range(100))]))
    with pytest.raises(Interrupted) as caught:
        match("facestamp", ["greedy", Faulty(raising(KeyboardInterrupt()), 2000)], 200, record=tmp_path / "games")
    records = read_records(tmp_path / "games")
    assert 0 < caught.value.result.games == len(records) < 200
    assert sum(bot.win_share for bot in caught.value.result.bots) == pytest.approx(1)
    assert all(record.replay().is_over for record in records)


def test_ctrl_c_cannot_come_between_the_file_and_the_tally(tmp_path, monkeypatch):
    add = Tally.add
    monkeypatch.setattr(Tally, "add", lambda *tallies: (signal.raise_signal(signal.SIGINT), add(*tallies)))
    with pytest.raises(Interrupted) as caught:
        match("facestamp", ["random"] * 2, record=tmp_path / "games")
    assert caught.value.result.games == len(read_records(tmp_path / "games")) > 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"bots": "random"}, "bots must be a list"),
        ({"bots": ["random"]}, "one bot a seat"),
        ({"bots": ["random"] * 5}, "one bot a seat"),
        ({"bots": ["random", "nobody"]}, "unknown bot"),
        ({"bots": ["random", 3]}, "not a policy"),
        ({"num_players": 3}, "2 bots for 3 players"),
        ({"games": 0}, "games must be"),
        ({"games": 10**9 + 1}, "games must be"),
        ({"games": 2.5}, "games must be"),
        ({"seed": -1}, "seed must be"),
        ({"paired": "no"}, "paired must be"),
        ({"until_decided": True, "margin": float("nan")}, "margin must be"),
        ({"gifts": 20}, "no option 'gifts'"),
        ({"workers": 2}, "--ray"),
        ({"ray": "local", "workers": 0}, "workers must be"),
        ({"ray": "somewhere"}, "HOST:PORT"),
    ],
)
def test_bad_input_is_refused_before_a_file_is_made(arguments, words, tmp_path):
    with pytest.raises(LudogymError, match=words):
        match("facestamp", **{"bots": ["random"] * 2, "record": tmp_path / "games", **arguments})
    assert not (tmp_path / "games").exists()
