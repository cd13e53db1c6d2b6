"""Compiled code has no bounds checks, so `Batch` must refuse whatever would reach outside an array."""

import copy
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from support.environments import every_game, every_table

from ludogym import Game, IllegalActionError, LudogymError, new_game
from ludogym.envs._engine.threads import usable_cpus
from ludogym.envs._states.saving import check_position
from ludogym.envs.batch import Batch
from ludogym.envs.players import Views
from ludogym.envs.setup import make_setup

BAD_CALLS = {
    "row too high": lambda batch: batch.look([4]),
    "negative row": lambda batch: batch.reveal([-1]),
    "rows as floats": lambda batch: batch.score([0.5]),
    "nested rows": lambda batch: batch.deal(None, [[0]]),
    "game": lambda batch: batch.game(4),
    "seat": lambda batch: batch.look(seat=2),
    "few seeds": lambda batch: batch.deal([1]),
    "few actions": lambda batch: batch.play([0]),
    "wild actions": lambda batch: batch.play([2**40, -(2**40), 128, -1]),
    "few orders": lambda batch: batch.advance([0]),
    "viewer": lambda batch: batch.advance([-1] * 4, np.array([0, 0, 0, 2])),
    "few flags": lambda batch: batch.results(np.ones(3, bool), np.zeros(4, int)),
    "load a row twice": lambda batch: batch.load(batch.game(0), [1, 1]),
    "huge seed": lambda batch: batch.deal([2**64] * 4),
    "small out": lambda batch: batch.advance([-1] * 4, out=(np.zeros((4, 1), np.float32), np.zeros((4, 1), np.int8))),
    "load no game": lambda batch: batch.load("game"),
    "load too few": lambda batch: batch.load([batch.game(0)]),
    "load other seats": lambda batch: batch.load(new_game(batch.setup.game, num_players=3)),
    "load a finished game": lambda batch: batch.load([batch.game(1), finished(batch.game(0))], [0, 1]),
    "few seats": lambda batch: batch.waiting_for_others(np.zeros(3, int)),
}


def finished(game):
    while not game.is_over:
        game.step(game.legal_actions()[0])
    return game


def dealt(game, players=2):
    batch = Batch(make_setup(game, num_players=players), 4)
    batch.deal(range(4))
    return batch


@every_game
@pytest.mark.parametrize("name", BAD_CALLS)
def test_a_bad_argument_raises_and_changes_nothing(game, name):
    batch = dealt(game)
    before = batch.states.tobytes()
    with pytest.raises(LudogymError):
        BAD_CALLS[name](batch)
    assert batch.states.tobytes() == before


@every_game
@pytest.mark.parametrize("events", [False, True])
def test_a_row_that_is_named_twice_is_dealt_or_played_twice_with_a_warning(game, events):
    together, in_turn = dealt(game), dealt(game)
    for batch in (together, in_turn) if events else ():
        batch.keep_events(8)
    with pytest.warns(UserWarning, match="twice"):
        together.deal(None, [1, 1])
    action = together.game(1).legal_actions()[0]
    with pytest.warns(UserWarning, match="twice"):
        together.play([action, action], [1, 1])
    for _ in range(2):
        in_turn.deal(None, [1])
    for _ in range(2):
        in_turn.play([action], [1], forfeit=True)
    assert together.states.tobytes() == in_turn.states.tobytes() != dealt(game).states.tobytes()
    assert not events or np.array_equal(together.recent_events(8, 0), in_turn.recent_events(8, 0))


def test_other_calls_that_the_first_release_took_only_warn():
    batch = dealt("facestamp")
    with pytest.warns(UserWarning, match="only the first"):
        assert Game(batch.setup, batch.states).to_json() == batch.game(0).to_json()
    batch.play_out()
    with pytest.warns(UserWarning, match="is over"):
        assert len(Views([batch.setup] * 4, batch.states, *batch.look()[:2])) == 4


@every_game
def test_nothing_runs_before_the_whole_batch_is_dealt(game):
    batch = Batch(make_setup(game), 4)
    for call in (batch.deal, lambda: batch.deal([0], [0]), lambda: batch.deal([0]), batch.look, batch.play_out):
        with pytest.raises(LudogymError):
            call()
    assert not any(batch.states.tobytes())


def test_one_batch_holds_one_kind_of_game():
    with pytest.raises(LudogymError, match="share their kinds"):
        Batch([make_setup("facestamp"), make_setup("beffababbo")], 2)


@every_table
def test_playouts_finish_every_game_in_under_2_kib(game, players):
    batch = dealt(game, players)
    assert batch.play_out().tolist() == batch.states["decisions"].sum(1).tolist()
    assert batch.score()[0].sum(1) == pytest.approx(1)
    assert batch.states.itemsize < 2048


@every_game
@pytest.mark.parametrize("events", [False, True])
def test_an_illegal_action_forfeits_or_raises_whether_or_not_events_are_kept(game, events):
    batch = Batch(make_setup(game), 3)
    if events:
        batch.keep_events()
    batch.deal(range(3))
    before, actions = batch.states.tobytes(), [batch.game(0).legal_actions()[0], -1, -2]
    with pytest.raises(IllegalActionError, match="game 1"):
        batch.play(actions)
    assert batch.states.tobytes() == before
    batch.play(actions, forfeit=True)
    assert batch.states["forfeited"].tolist() == [0, 1, 1]


@every_game
def test_a_loaded_game_keeps_its_cards_and_draws_from_the_rows_seed(game):
    source, batch = new_game(game, 7, first_player=1), Batch(make_setup(game), 3)
    batch.load(source, seeds=[1, 1, 2])
    assert {batch.game(row).text() for row in range(3)} == {source.text()}
    endings = [finished(batch.game(row)).text() for row in range(3)]
    assert endings[0] == endings[1] != endings[2]
    following = copy.deepcopy(batch)
    following.deal(), batch.load(source)
    assert batch.states["seed"].tolist() == following.states["seed"].tolist()


def test_the_rows_that_a_batch_hands_out_cannot_be_made_to_point_outside_it():
    for batch in (dealt("facestamp"), copy.deepcopy(dealt("facestamp"))):
        for rows in (batch.all_rows, batch.waiting_for_others(np.full(4, 3))):
            with pytest.raises(ValueError, match="read-only"):
                rows += 10**9


@every_game
def test_a_game_refuses_a_record_that_is_not_of_its_setup(game):
    own, kept = new_game(game, 0, num_players=2), 9 if game == "facestamp" else 3
    deck = {"red wink": 20} if game == "facestamp" else dict(list(own.setup.options["deck"].items())[:kept])
    other = new_game("beffababbo" if game == "facestamp" else "facestamp", 0)
    wild = np.frombuffer(bytearray(b"\x7f" * own.states.itemsize), own.states.dtype)
    for states in (other.states, new_game(game, num_players=4).states, own.states[:0], own.states[0], wild, [0]):
        with pytest.raises(LudogymError):
            Game(own.setup, states)
    with pytest.raises(LudogymError):
        Game(make_setup(game, num_players=2, deck=deck), own.states)
    assert Game(own.setup, own.clone().states).to_json() == own.to_json()


@every_game
@pytest.mark.parametrize("events", [False, True])
def test_threads_that_share_a_batch_or_a_game_leave_only_possible_positions(game, events):
    batch, one = Batch(make_setup(game), 64), new_game(game, 0, history=events)
    if events:
        batch.keep_events(4)
    batch.deal(range(64))

    def hammer(_):
        for _ in range(60):
            batch.advance(np.where(batch.over(), -2, batch.masks().argmax(1)))
            with suppress(IllegalActionError):
                one.step((one.legal_actions() or [0])[0])
            copies = batch.game(0), one.clone()
        return copies

    with ThreadPoolExecutor(4) as pool:
        copies = [each for pair in pool.map(hammer, range(4)) for each in pair]
    for each in (*copies, *map(batch.game, range(0, 64, 8))):
        check_position(each.setup, each.states)


@pytest.mark.slow
def test_a_thread_can_step_a_large_batch_after_the_main_thread_has_returned():
    program = """
import threading, ludogym
batch = ludogym.envs.Batch(ludogym.make_setup("facestamp"), 4096, 2)
batch.deal(range(4096))
batch.advance([-1] * 4096)
def late():
    threading.main_thread().join()
    batch.advance(batch.masks().argmax(1))
    print(batch.states["decisions"].sum())
threading.Thread(target=late).start()
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout == "4096\n", run.stderr


def test_a_containers_cpu_limit_counts(monkeypatch):
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda cores: 1)
    assert usable_cpus() == 1


@every_game
def test_a_deep_copy_of_a_game_is_a_clone(game):
    original = new_game(game, 0)
    other = copy.deepcopy(original)
    assert other.setup is original.setup and other.narrate() == original.narrate() != ""
    assert finished(other).is_over and not original.is_over


@every_game
def test_a_saved_game_with_points_in_its_whole_numbers_opens(game):
    saved = new_game(game, 0).to_json()
    pointed = re.sub(r"(?<=[:,\[])(-?\d{1,15})(?=[,\]}])", r"\1.0", saved)
    assert '"version":1.0' in pointed and Game.from_json(pointed).to_json() == saved
    with pytest.raises(LudogymError, match="saved rng"):  # Its last digits are lost, so it would be another game.
        Game.from_json(json.dumps(json.loads(saved, parse_int=float)))


def test_an_unknown_option_is_also_pythons_own_error():
    with pytest.raises(TypeError, match=r"has no option 'colour'.*unexpected keyword argument 'colour'") as caught:
        make_setup("facestamp", colour=1)
    assert isinstance(caught.value, LudogymError) and caught.value.subject == "colour"
