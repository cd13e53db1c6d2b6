"""Our games inside OpenSpiel, through its own tests and algorithms."""

import copy
import pickle

import numpy as np
import pyspiel
import pytest
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import ismcts, mcts, outcome_sampling_mccfr
from support import outside_bots
from support.environments import run_python

import ludogym
from ludogym import IllegalActionError, LudogymError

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


@pytest.fixture
def extra_games():
    with outside_bots.extra_games():
        yield


TABLES = [
    ("facestamp", {}),
    ("facestamp", {"num_players": 4}),
    ("facestamp", {"first_player": 1, "max_turns": 9}),
    ("facestamp", {"deck": {"red wink": 9, "red eye + blue eye": 15}}),
    ("beffababbo", {}),
    ("beffababbo", {"num_players": 2}),
    ("beffababbo", {"characters": ["Jack", "Befana"], "first_player": "Santa"}),
    ("beffababbo", {"gifts": 40}),
    ("beffababbo", {"gifts": 40, "max_rounds": 60, "thief_attack": False}),
    ("misere", {"ante": -1, "rake": 0.1, "blinds": [1, 2], "style": "8", "gifts": "a=(b%2C),\n", "seed": 2**40}),
]


def test_tables_are_equal_only_if_their_options_are_and_load_game_makes_each_again(extra_games):
    games = [ludogym.to_openspiel(name, **options) for name, options in TABLES]
    for game in games:
        assert [other == game for other in games].count(True) == 1
        for again in (
            pyspiel.load_game(game.get_type().short_name, game.get_parameters()),
            pyspiel.load_game(str(game)),
        ):
            assert again == game and again.setup.options == game.setup.options
    assert str(games[1]) == "ludogym_facestamp(max_turns=1000,num_players=4)"
    assert pyspiel.load_game("ludogym_beffababbo(gifts=40)") == games[7]
    assert pyspiel.load_game("ludogym_facestamp", {"options": '{"first_player": 1, "max_turns": 9}'}) == games[2]
    for parameters, message in [({"options": "[1"}, "options must be a JSON"), ({"num_players": 9}, "num_players")]:
        with pytest.raises(LudogymError, match=message):
            pyspiel.load_game("ludogym_facestamp", parameters)


def deals(game):
    return [str(game.new_initial_state().child(0)) for _ in range(3)]


def test_every_way_to_seed_fixes_the_cards():
    expected = deals(ludogym.to_openspiel("facestamp", rng_seed=5))
    assert deals(pyspiel.load_game("ludogym_facestamp(rng_seed=5)")) == expected
    assert deals(pyspiel.load_game("ludogym_facestamp")) != deals(pyspiel.load_game("ludogym_facestamp"))
    game = ludogym.to_openspiel("facestamp")
    env = rl_environment.Environment(game, chance_event_sampler=game.chance_sampler())
    for _ in range(2):
        env.seed(5)
        assert [env.reset() and str(env.get_state) for _ in range(3)] == expected


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_copying_changes_no_deal_and_the_copy_goes_on_alike(duplicate):
    untouched, original = (ludogym.to_openspiel("facestamp", rng_seed=0, max_turns=4) for _ in range(2))
    assert deals(untouched) == deals(original)
    twin = duplicate(original)
    assert twin == original and deals(twin) == deals(original) == deals(untouched)
    for state in walk(original, np.random.default_rng(0)):
        twin = duplicate(state)
        assert (str(twin), twin.history(), twin.legal_actions()) == (str(state), state.history(), state.legal_actions())
        assert twin.information_state_string(0) == state.information_state_string(0)


@pytest.mark.slow
def test_a_pickled_state_opens_in_a_fresh_process_which_then_exits_cleanly(tmp_path):
    state = ludogym.to_openspiel("facestamp", num_players=3).new_initial_state().child(0)
    (tmp_path / "state.pkl").write_bytes(pickle.dumps(state))
    code = """
import pickle, pyspiel
state = pickle.load(open("state.pkl", "rb"))
print(pyspiel.load_game(str(state.get_game())).num_players(), state.legal_actions())
"""
    assert run_python("-c", code, cwd=tmp_path) == f"3 {state.legal_actions()}"


def test_a_game_without_the_witness_rule_says_so_and_is_searched_by_its_observations(extra_games):
    game = ludogym.to_openspiel("tricks", rng_seed=0)
    state = game.new_initial_state().child(0)
    with pytest.raises(LudogymError, match="lacks the witness rule"):
        state.information_state_string()
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(), 1.0, 8, use_observation_string=True)
    assert bot.step(state) in state.legal_actions()
    pyspiel.random_sim_test(game, num_sims=1, serialize=False, verbose=False)


def test_mcts_cannot_work_as_the_manual_says():
    """Its tree takes a chance outcome for one set of cards, and so replays moves that the next draw does not allow."""
    game, random = ludogym.to_openspiel("facestamp", rng_seed=0, max_turns=4), np.random.RandomState(0)
    bot = mcts.MCTSBot(game, 0.1, 300, mcts.RandomRolloutEvaluator(1, random), solve=False, random_state=random)
    with pytest.raises(IllegalActionError):
        bot.step(game.new_initial_state().child(0))
