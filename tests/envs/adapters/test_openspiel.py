"""Our games inside OpenSpiel, through its own tests and algorithms."""

import copy
import pickle

import numpy as np
import pyspiel
import pytest
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import ismcts, mcts, outcome_sampling_mccfr

import ludogym

SHORT = {"facestamp": {"max_turns": 12}, "beffababbo": {"max_rounds": 1}}


def walk(game, random):
    state = game.new_initial_state()
    while not state.is_terminal():
        yield state
        state.apply_action(random.choice(state.legal_actions()))


@pytest.mark.parametrize(
    ("name", "players"), [("facestamp", 2), ("facestamp", 4), ("beffababbo", 1), ("beffababbo", 4)]
)
def test_it_passes_openspiels_own_test(name, players):
    game = ludogym.to_openspiel(name, num_players=players, rng_seed=0, **SHORT[name])
    pyspiel.random_sim_test(game, num_sims=2, serialize=False, verbose=False)
    assert pickle.loads(pickle.dumps(game)).setup.options == game.setup.options
    state = list(walk(game, np.random.default_rng(0)))[-1]
    assert str(game.deserialize_state(state.serialize())) == str(copy.deepcopy(state)) == str(state)


def test_chance_draws_afresh_at_the_root_and_after_a_move_but_follows_the_seed():
    roots = [ludogym.to_openspiel("facestamp", rng_seed=1).new_initial_state() for _ in range(2)]
    first, again = ([root.child(0) for _ in range(10)] for root in roots)
    assert list(map(str, first)) == list(map(str, again)) and len(set(map(str, first))) == 10
    drawing = first[0].child(first[0].legal_actions()[0])
    assert drawing.is_chance_node() and len({str(drawing.child(0)) for _ in range(10)}) > 5


@pytest.mark.parametrize("name", SHORT)
def test_an_information_state_recalls_all_and_survives_a_resample(name):
    game, past = ludogym.to_openspiel(name, num_players=3, rng_seed=2, **SHORT[name]), ["["] * 3
    for state in walk(game, np.random.default_rng(0)):
        if (seat := state.current_player()) >= 0:
            known = state.information_state_string()
            events = known[known.index("[") : -1]
            assert events.startswith(past[seat]) and len(events) > len(past[seat])
            past[seat], other = events, state.resample_from_infostate(seat, lambda: 0.5)
            assert other.information_state_string() == known and str(other) != str(state)


@pytest.mark.parametrize("name", SHORT)
def test_its_algorithms_run(name):
    game, random = ludogym.to_openspiel(name, num_players=2, rng_seed=3, **SHORT[name]), np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, random), 1.0, 12, random_state=random)
    for state in walk(game, random):
        if state.current_player() == 0:
            assert bot.step(state) in state.legal_actions()

    solver = outcome_sampling_mccfr.OutcomeSamplingSolver(game)
    for _ in range(5):
        solver.iteration()
    assert len(solver._infostates) > 50

    env = rl_environment.Environment(game)
    step = env.reset()
    while not step.last():
        assert len(step.observations["info_state"][0]) == game.setup.layout.size
        step = env.step([step.observations["legal_actions"][step.current_player()][0]])
    assert step.rewards == env.get_state.game.returns().tolist()
