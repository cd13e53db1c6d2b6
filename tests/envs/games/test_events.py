"""A seat's events hold all that it has seen, and nothing that the rules hide from it."""

import copy
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from support.rules.hidden import twin
from support.rules.listeners import listener
from support.rules.tables import BEFFABABBO, FACESTAMP, at_every_table, at_tables

from ludogym import Game, LudogymError, new_game
from ludogym.envs import Batch
from ludogym.envs.authoring.contract import witness
from ludogym.envs.beffababbo.state import DECK, Phase

both_games = pytest.mark.parametrize("name", ["facestamp", "beffababbo"])


def with_history(table, games=1):
    for seed in table.seeds(games):
        yield Game.deal(table.setup, seed, history=True), random.Random(seed)


def histories(game):
    return [game.history(seat).tolist() for seat in range(game.num_players)]


def played(game, moves):
    for _ in range(moves):
        game.step(game.legal_actions()[-1])
    return game


@at_every_table
def test_a_seats_events_alone_give_its_hand_the_table_and_the_scores(table):
    for game, rng in with_history(table, 2):
        listeners = [listener(table.setup, seat) for seat in range(game.num_players)]
        while True:
            for each in listeners if game.is_over else [rng.choice(listeners)]:
                each.catch_up(game.history(each.seat))
                assert each.table() == each.seen(game.states[0]), game.text()
            if game.is_over:
                break
            game.step(table.player(game, rng))


@at_every_table
def test_the_first_event_after_a_decision_tells_the_seat_which_action_it_took(table):
    for game, rng in with_history(table):
        while not game.is_over:
            seat, before, legal = game.current_player, len(game.history()), game.legal_actions()
            if rng.randrange(3) == 0:
                clones = [game.clone() for _ in legal]
                for clone, action in zip(clones, legal, strict=True):
                    clone.step(action)
                assert len({clone.history(seat)[before].tobytes() for clone in clones}) == len(legal)
            game.step(table.player(game, rng))
            assert len(game.history(seat)) > before


def _witness_one(states, kits, seat, out):
    out[0], out[1], out[2], out[3], out[4] = witness(states[0], kits[0], seat)


def witnessed(position, seat):
    out = np.empty(5, np.int64)
    position.setup.kernels.bound(_witness_one)(position.states, position.setup.kit, seat, out)
    return out.tolist()


@at_every_table
def test_games_that_differ_only_in_hidden_cards_give_a_seat_the_same_events(table):
    for seed in table.seeds(1):
        (game, positions), rng = Game.deal_traced(table.setup, seed, history=True), random.Random(seed)
        while not game.is_over:
            positions += game.step_traced(table.player(game, rng))
        seat = rng.randrange(game.num_players)
        told = [event for event in game.history(seat).tolist() if table.setup.events[event[0]] != "decided"]
        assert len(told) == len(positions)
        for event, position in rng.sample(list(zip(told, positions, strict=True)), min(len(told), 60)):
            assert witnessed(twin(position, seat, rng), seat) == event


def with_other_hands_mixed(game, rng):
    other, state = game.clone(), game.states[0]
    sides = [side for seat, side in enumerate(game.setup.seat_sides) if seat != game.current_player]
    cards = np.repeat(range(state["cards"].shape[1]), state["cards"][sides].sum(0)).tolist()
    rng.shuffle(cards)
    for side in sides:
        hand = [cards.pop() for _ in range(state["num_cards"][side])]
        other.states["cards"][0, side] = np.bincount(hand, minlength=state["cards"].shape[1])
    return other


def decline_until_the_round_ends(game):
    """Returns the windows that were offered. Couriers fetch from the deck, so as to show no hand."""
    windows, round_number = Counter(), game.states["round_number"][0]
    while not game.is_over and game.states["round_number"][0] == round_number:
        phase = Phase(game.states["phase"][0])
        windows[game.current_player, phase] += 1
        game.step(game.legal_actions()[0 if phase == Phase.FETCH else -1])
    return windows


@at_tables(*(table for table in BEFFABABBO if table.name == "four"))
def test_a_window_declined_and_a_window_never_offered_look_alike_to_the_others(table):
    differing = set()
    for game, rng in with_history(table, 30):
        while not game.states["opening"][0]:
            game.step(table.player(game, rng))
        if game.states["phase"][0] not in (Phase.ATTACK, Phase.DEFEND_OPEN):
            continue
        seat, other = game.current_player, with_other_hands_mixed(game, rng)
        one, two = decline_until_the_round_ends(game), decline_until_the_round_ends(other)
        events, fetched = game.history(seat), table.setup.events.index("fetched")
        if len(from_hands := np.flatnonzero((events[:, 0] == fetched) & (events[:, 1] != DECK))):  # The deck ran out.
            assert np.array_equal(events[: from_hands[0] + 1], other.history(seat)[: from_hands[0] + 1])
            continue
        assert np.array_equal(events, other.history(seat))
        differing |= {phase for _, phase in (one - two) + (two - one)}
    assert differing == {Phase.ATTACK, Phase.DEFEND_OPEN, Phase.DEFEND_SAFE, Phase.REDIRECT}


@at_every_table
def test_keeping_events_changes_no_game_and_tracing_changes_no_event(table):
    for game, rng in with_history(table):
        plain, (traced, _) = Game.deal(table.setup, game.seed), Game.deal_traced(table.setup, game.seed, history=True)
        for _ in range(40):
            assert game.states.tobytes() == plain.states.tobytes()
            if game.is_over:
                break
            action = table.player(game, rng)
            game.step(action), plain.step(action), traced.step_traced(action)
        assert histories(traced) == histories(game) and traced.to_json() == game.to_json()


@at_tables(FACESTAMP[2], FACESTAMP[5], *(t for t in BEFFABABBO if t.name in ("two", "couriers-one", "largest")))
@pytest.mark.parametrize("count", [1, 64])
def test_a_batch_has_the_last_events_of_each_seats_history(table, count):
    games, batch = [game for game, _ in with_history(table, 3)], Batch(table.setup, len(table.seeds(3)))
    batch.keep_events(count)
    batch.deal([game.seed for game in games])
    rng = random.Random(0)
    while not batch.over().all():
        orders = [-1 if game.is_over else table.player(game, rng) for game in games]
        for game, order in zip(games, orders, strict=True):
            if order >= 0:
                game.step(order)
        batch.advance(orders)
        seat = rng.randrange(table.setup.num_players)
        for events, game in zip(batch.recent_events(count, seat), games, strict=True):
            history = game.history(seat)[-count:]
            assert np.array_equal(events[count - len(history) :], history) and not events[: -len(history)].any()


@both_games
@pytest.mark.parametrize(
    "copied", [Game.clone, copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))]
)
def test_a_copy_has_the_history_and_goes_its_own_way(name, copied):
    game = played(new_game(name, 0, history=True), 20)
    before, other = histories(game), copied(game)
    assert histories(other) == before
    played(other, 20)
    assert histories(game) == before and histories(played(game, 20)) == histories(other) != before


@both_games
def test_a_resampled_game_has_only_the_acting_seats_history(name):
    game = played(new_game(name, 0, num_players=3, history=True), 30)
    seat, guess = game.current_player, game.resample(0)
    assert histories(guess) == [events if other == seat else [] for other, events in enumerate(histories(game))]
    played(guess, 5)
    assert all(histories(guess)) and np.array_equal(guess.history(seat)[: len(game.history())], game.history())


def test_a_history_must_be_asked_for_and_is_of_a_seat():
    with pytest.raises(LudogymError, match="history=True"):
        new_game("facestamp", 0).history(0)
    with pytest.raises(LudogymError, match="seat"):
        new_game("facestamp", 0, history=True).history(2)
