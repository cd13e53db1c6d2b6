"""OpenSpiel's policies and bots take a seat, and are shown only states that their seat could be in."""

import gymnasium as gym
import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy as policies
from open_spiel.python.algorithms import ismcts, mcts, outcome_sampling_mccfr
from open_spiel.python.bots.uniform_random import UniformRandomBot
from support import outside_bots
from support.environments import SHORT, every_game

import ludogym
from ludogym import LudogymError

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def extra_games():
    with outside_bots.extra_games():
        yield


class Watcher(pyspiel.Bot):
    def __init__(self):
        super().__init__()
        self.states = []

    def step(self, state):
        self.states.append(state)
        return state.legal_actions()[0]


class Giving:
    def __init__(self, give):
        self.action_probabilities = give


@every_game
def test_it_is_shown_the_true_information_state_and_other_hidden_cards(game):
    watcher, random = Watcher(), np.random.default_rng(0)
    bot = ludogym.from_openspiel(lambda game: watcher)
    true = ludogym.to_openspiel(game, num_players=3, rng_seed=0, **SHORT[game]).new_initial_state().child(0)
    played = true.game.clone()  # One game object, so that the bot gets each seat's events piece by piece.
    differing = 0
    while not played.is_over:
        true.game = played.clone()
        ludogym.choose_action(bot, played)
        if len(played.legal_actions()) > 1:
            shown, seat = watcher.states[-1], played.current_player
            assert shown.information_state_string() == true.information_state_string()
            assert (shown.current_player(), shown.legal_actions()) == (seat, played.legal_actions())
            assert shown.game.seed != played.seed and not len(shown.game.history((seat + 1) % 3))
            differing += str(shown) != str(true)
        played.step(random.choice(played.legal_actions()))
    assert len(watcher.states) > 5 and differing >= len(watcher.states) - 1


def test_games_that_differ_only_in_hidden_cards_show_it_the_same_state():
    watcher = Watcher()
    bot = ludogym.from_openspiel(lambda game: watcher)
    game = ludogym.new_game("facestamp", 0, history=True)
    twin = game.resample(1)
    twin.states["seed"], twin.states["decisions"] = game.states["seed"], game.states["decisions"]
    assert str(twin) != str(game)
    for each in (game, twin):
        ludogym.choose_action(bot, each)
    assert watcher.states[0].game.to_json() == watcher.states[1].game.to_json()


def test_a_tabular_mccfr_policy_finds_its_information_states_and_wins_at_leduc():
    solver = outcome_sampling_mccfr.OutcomeSamplingSolver(ludogym.to_openspiel("leduc", rng_seed=0))
    np.random.seed(0)
    for _ in range(700):
        solver.iteration()
    average, asked = solver.average_policy(), []

    def noting(state):
        asked.append(state.information_state_string())
        return average.action_probabilities(state)

    bot = ludogym.from_openspiel(lambda game: Giving(noting))
    result = ludogym.match("leduc", [bot, "random"], 600)
    assert np.mean([key in solver._infostates for key in asked]) > 0.97
    assert result.bots[0].payoff_low > 0
    assert not bot._events
    plain = ludogym.match("leduc", [ludogym.from_openspiel(lambda game: average), "random"], 20, 1)
    assert plain.bots[0].payoff == ludogym.match("leduc", [bot, "random"], 20, 1).bots[0].payoff


def test_ismcts_plays_facestamp_with_one_result_a_seed_and_leaves_its_generators_alone():
    def moves(bot, seed):
        return ludogym.collect("facestamp", [bot, "random"], 2, seed=seed, max_turns=6).actions.tolist()

    random = np.random.RandomState(0)
    own = ludogym.from_openspiel(
        lambda game: ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, random), 1, 8, random_state=random)
    )
    assert moves(own, 0) == moves(own, 0) != moves(own, 1)
    assert random.random() == np.random.RandomState(0).random()
    assert moves(ludogym.from_openspiel(outside_bots.ismcts), 0) == moves(
        ludogym.from_openspiel(outside_bots.ismcts), 0
    )


def test_a_policy_is_sampled_from_the_seeds_or_plays_its_likeliest_move():
    def first_moves(**keywords):
        bot = ludogym.from_openspiel(lambda game: Giving(lambda state: {0: 0.5, 1: 0.125, 2: 0.375}), **keywords)
        return [ludogym.choose_action(bot, ludogym.new_game("leduc", seed, history=True)) for seed in range(200)]

    assert np.bincount(first_moves()) / 200 == pytest.approx([0, 0.25, 0.75], abs=0.08)  # Folding is not legal yet.
    assert set(first_moves(deterministic=True)) == {2}


@pytest.mark.parametrize(
    "make",
    [
        policies.UniformRandomPolicy,
        lambda game: pyspiel.UniformPolicy(),
        lambda game: [UniformRandomBot(seat, np.random) for seat in range(game.num_players())],
        lambda game: [pyspiel.make_uniform_random_bot(seat, 0) for seat in range(game.num_players())],
    ],
    ids=["Python policy", "C++ policy", "Python bots", "C++ bots"],
)
def test_each_kind_of_player_plays_with_events_and_without(make):
    bot = ludogym.from_openspiel(make)
    assert ludogym.match("leduc", [bot, bot], 4).complete
    assert ludogym.match("tricks", [bot, "random", bot], 3).complete


def test_make_is_called_once_for_each_table_and_always_with_the_same_global_generators():
    calls = []

    def make(game):
        calls.append((game.num_players(), np.random.random()))
        return policies.UniformRandomPolicy(game)

    bot = ludogym.from_openspiel(make)
    for players in (2, 3, 2):
        gym.make_vec("ludogym/FaceStamp-v0", 3, num_players=players, opponents=bot, max_turns=2).reset(seed=0)
    assert calls == [(2, calls[0][1]), (3, calls[0][1])]


class Wordy(Watcher):
    def step(self, state):
        return "pass"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda game: None, "must return an OpenSpiel Policy or Bot"),
        (lambda game: policies.UniformRandomPolicy, "must return an OpenSpiel Policy or Bot"),
        (lambda game: [Watcher()], "a list of 2 with one for each seat"),
        (lambda game: UniformRandomBot(0, np.random), "plays only seat 0"),
        (lambda: None, r"make\(game\) of 'openspiel' failed: TypeError"),
        (lambda game: Giving(lambda state: {}), "no legal action any probability"),
        (lambda game: Giving(lambda state: {1: np.nan}), "NaN"),
        (lambda game: Wordy(), "must return an action, not 'pass'"),
    ],
)
def test_a_player_that_cannot_play_is_told_why(make, message):
    with pytest.raises(LudogymError, match=message):
        ludogym.match("leduc", [ludogym.from_openspiel(make), "random"], 2)


def test_misuse_is_named(monkeypatch):
    game = ludogym.to_openspiel("leduc")
    for subject, call in [
        ("make", lambda: ludogym.from_openspiel("mccfr")),
        ("make", lambda: ludogym.from_openspiel(policies.UniformRandomPolicy(game))),
        ("deterministic", lambda: ludogym.from_openspiel(policies.UniformRandomPolicy, deterministic="no")),
    ]:
        with pytest.raises(LudogymError, match=f"^{subject} must be") as raised:
            call()
        assert raised.value.subject == subject
    bot = ludogym.from_openspiel(policies.UniformRandomPolicy)
    with pytest.raises(LudogymError, match="history=True"):
        ludogym.choose_action(bot, ludogym.new_game("leduc"))
    monkeypatch.setattr("ludogym.envs.adapters._to_openspiel.find_spec", lambda name: None)
    with pytest.raises(LudogymError, match=r"ludogym\[openspiel\]"):
        ludogym.load_policy(bot, "facestamp")
