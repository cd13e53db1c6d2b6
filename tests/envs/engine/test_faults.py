"""A mistake in a game's rules is an error that names the game, whichever way the game is played."""

import numpy as np
import pytest
from support.environments import play, run_batch
from support.faulty import Fault

import ludogym
from ludogym.envs import Batch
from ludogym.envs.adapters.single import CardGameEnv
from ludogym.envs.adapters.vector import CardGameVectorEnv
from ludogym.envs.errors import GameError
from ludogym.envs.registry import GAMES, Entry

pytestmark = pytest.mark.slow

MESSAGES = {
    Fault.SPINS: "did not end the game",
    Fault.SPINS_TELLING: "did not end the game",
    Fault.SEAT_TOO_HIGH: "seat that is not at the table",
    Fault.NEGATIVE_SEAT: "seat that is not at the table",
    Fault.NO_MOVE: "no legal move",
    Fault.NEXT_ACTION: "action that the game lacks",
    Fault.FAR_ACTION: "action that the game lacks",
    Fault.NEGATIVE_ACTION: "action that the game lacks",
}


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(GAMES, "faulty", Entry("faulty", "example/Faulty-v0", "support.faulty:SPEC"))


def setup_with(fault):
    return ludogym.make_setup("faulty", fault=fault)


def single(fault, **options):
    bot = ludogym.load_policy("random", "faulty", fault=fault)
    return play(CardGameEnv(setup_with(fault), bot, seat=0, **options), 0)


def vector(fault):
    envs = CardGameVectorEnv(setup_with(fault), 3)
    run_batch(envs, envs.reset(seed=0)[1], 7)


def traced(fault):
    game = ludogym.new_game("faulty", 0, fault=fault)
    while not game.is_over:
        game.step_traced(game.legal_actions()[0])


def match(fault):
    return ludogym.match("faulty", ["random", "random"], 10, fault=fault)


ROUTES = {
    "single": single,
    "events": lambda fault: single(fault, events=4),
    "vector": vector,
    "traced": traced,
    "match": match,
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.filterwarnings("error")
def test_each_fault_is_named_with_its_game(route):
    ROUTES[route](Fault.NONE)
    kind = ludogym.LudogymError if route == "match" else GameError  # A match's error carries its games so far.
    for fault, message in MESSAGES.items():
        with pytest.raises(kind, match=f"the rules of faulty .*{message}.*ludogym check faulty"):
            ROUTES[route](fault)


def test_a_game_that_asks_the_bots_for_ever_does_not_hang_a_step():
    with pytest.raises(GameError, match="did not end the game"):
        single(Fault.ASKS_FOR_EVER)


def test_a_fault_on_another_thread_reaches_the_caller_and_leaves_a_batch_that_is_safe_to_read():
    setups = [setup_with(Fault.NONE)] * 4095 + [setup_with(Fault.SEAT_TOO_HIGH)]
    envs = CardGameVectorEnv(setups, 4096, num_threads=2)
    with pytest.raises(GameError, match="seat"):
        run_batch(envs, envs.reset(seed=0)[1], 2)
    assert np.flatnonzero(envs.batch.over()).tolist() == [4095] and envs.batch.players()[-1] == 0


@pytest.mark.parametrize("fault", [Fault.NO_WINNER, Fault.ABSENT_WINNER])
def test_a_game_with_no_winner_is_shared_by_all_with_a_warning(fault):
    with pytest.warns(UserWarning, match="the rules of faulty called `finish` with no winner"):
        assert {bot.win_share for bot in match(fault).bots} == {0.5}
        assert single(fault)[-1][-1]["shares"].tolist() == [0.5, 0.5]


@pytest.mark.filterwarnings("error")
def test_that_warning_can_be_made_an_error():
    batch = Batch(setup_with(Fault.NO_WINNER), 2)
    batch.deal([0, 1])
    with pytest.raises(UserWarning, match="no winner"):
        for _ in range(2):
            batch.play(batch.masks().argmax(1))
