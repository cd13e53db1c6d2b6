"""A game may pay out other than shares, keep no action for passing, and have events or go without."""

import numpy as np
import pytest

import ludogym
from ludogym.envs import Batch
from ludogym.envs.authoring import rule
from ludogym.envs.players import check_policy
from ludogym.envs.registry import GAMES, Entry
from ludogym.policies._inference.network import NetworkPolicy
from ludogym.policies._search.search import SearchBot
from ludogym.policies.scripted import ScriptedBots


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    specs = {"stakes": "support.stakes:SPEC", "tricks": "support.tricks:SPEC", "odd": "math:pi", "gone": "no_such:SPEC"}
    for name, spec in specs.items():
        monkeypatch.setitem(GAMES, name, Entry(name, f"example/{name}-v0", spec))


def test_rewards_are_the_payoffs_and_shares_stay_shares():
    batch = Batch(ludogym.make_setup("stakes"), 50)
    batch.deal(range(50))
    assert not batch.score()[1].any()
    batch.play([99], [0], forfeit=True)
    batch.play_out()
    (shares, rewards), taken = batch.score(), batch.states["tricks"][1:, :2]
    assert np.array_equal(rewards[1:], 2 * taken - 3) and np.array_equal(shares[1:], taken > 1)
    assert rewards[0].tolist() == batch.game(0).returns().tolist() == [-13, -3]


def test_a_decision_that_the_game_tells_its_seat_nothing_of_is_still_among_its_events():
    game = ludogym.Game.deal(ludogym.make_setup("stakes"), 0, history=True)
    game.step(card := game.legal_actions()[-1])
    assert game.setup.events == ("none", "played", "decided")
    assert (game.history(0).tolist(), game.history(1).tolist()) == ([[2, 0, -1, -1, card]], [[1, 1, card, -1, 0]])


def test_a_games_own_option_wins_over_a_keyword_of_new_game():
    game = ludogym.new_game("stakes", 0, history=3)
    assert game.setup.options == {"history": 3} and not game.has_history


def test_a_game_without_the_witness_rule_refuses_events():
    class Remembering:
        def act(self, observations, masks, seeds, context): ...

    setup = ludogym.make_setup("tricks")
    for call in (
        lambda: ludogym.new_game("tricks", history=True),
        lambda: Batch(setup, 1).keep_events(4),
        lambda: check_policy(Remembering(), setup),
    ):
        with pytest.raises(ludogym.LudogymError, match="tricks has no events"):
            call()


@pytest.mark.parametrize("name", ["odd", "gone"])
def test_a_game_that_cannot_be_loaded_is_named(name):
    with pytest.raises(ludogym.LudogymError, match=f"the installed game '{name}' cannot be loaded"):
        ludogym.make_setup(name)


@rule
def cards_played(state):
    return state.played / state.dealt


@pytest.mark.slow
def test_a_search_and_a_network_do_not_clip_payoffs_at_one():
    """A value near 1 means a sure win only where rewards are shares, so here `progress` must change nothing."""
    setup = ludogym.make_setup("stakes")
    value_of_two = np.zeros((setup.num_actions + 1, setup.layout.size)), np.append(np.zeros(setup.num_actions), 2)
    network = NetworkPolicy("optimist", setup, [value_of_two])
    plain, hurried = (SearchBot("master", setup, 200, network) for _ in range(2))
    plain.tuning = hurried.tuning = plain.tuning._replace(depth=6)
    hurried.bots = ScriptedBots(progress=cards_played)
    games = [ludogym.new_game("stakes", seed) for seed in range(40)]
    assert network.evaluate(games[0].observation()[None], games[0].action_mask()[None])[1] == [2]
    moves = [[ludogym.choose_action(bot, game) for game in games] for bot in (plain, hurried)]
    assert moves[0] == moves[1]
