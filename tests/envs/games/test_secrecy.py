"""Nothing that a seat is shown, and nothing that `resample` gives it, depends on what the rules hide from it."""

import random
from collections import Counter

import numpy as np
import pytest
from support.rules.beffababbo_position import turn_of
from support.rules.facestamp_position import Position
from support.rules.hidden import twin
from support.rules.tables import BEFFABABBO, FACESTAMP, at_every_table, at_tables

from ludogym.envs._engine.kernels import STAY
from ludogym.envs._states.saving import check_position
from ludogym.envs.authoring.table import NO_EVENT, Status
from ludogym.envs.beffababbo.state import DECK, Phase
from ludogym.envs.errors import LudogymError
from ludogym.envs.game import Game, new_game

WINDOWS = (Phase.ATTACK, Phase.DEFEND_OPEN, Phase.DEFEND_SAFE, Phase.REDIRECT)


def shown(game, seat):
    return game.observation(seat).tobytes(), game.action_mask(seat).tobytes(), game.text(seat)


@pytest.mark.slow
@at_every_table
def test_a_seat_is_shown_the_same_when_only_hidden_cards_differ(table):
    rng = random.Random(0)
    for game in table.positions(2, every=6):
        for seat in {rng.randrange(game.num_players), game.current_player or 0}:
            other = twin(game, seat, rng)
            if seat == game.current_player:
                other.setup.kernels.next_event(other.states, other.setup.kit, STAY)  # Lists the legal actions anew.
            assert shown(other, seat) == shown(game, seat)


@pytest.mark.slow
@at_every_table
def test_a_seat_hears_the_same_events_when_only_hidden_cards_differ(table):
    rng = random.Random(0)
    for position in table.events(1):
        if rng.randrange(3) == 0:
            seat = rng.randrange(position.num_players)
            other = twin(position, seat, rng)
            assert (other.narrate(seat), other.text(seat)) == (position.narrate(seat), position.text(seat))


@pytest.mark.parametrize("name", ["facestamp", "beffababbo"])
def test_a_twin_does_differ_to_the_other_seats_and_to_the_referee(name):
    game = new_game(name, 0)
    other = twin(game, 0, random.Random(0))
    assert other.text() != game.text() and other.text(1) != game.text(1)
    assert not np.array_equal(other.observation(1), game.observation(1))


def without_usable_cards(game):
    """The game just before this window, the actor's usable cards changed for gifts; None if the deck has too few."""
    other = game.clone()
    state, kinds = other.states[0], game.setup.kinds
    hand, deck = state["cards"][state["side"][state["player"]]], state["cards"][DECK]
    usable = [kind for kind, name in enumerate(kinds) if not name.startswith(("gift", "bomb"))]
    count = hand[usable].sum()
    if count > deck[0]:
        return None
    deck[usable] += hand[usable]
    hand[usable], hand[0], deck[0] = 0, hand[0] + count, deck[0] - count
    state["status"] = Status.PROCEEDING
    return other


@at_tables(*(table for table in BEFFABABBO if table.name in ("four", "two", "hoarders", "couriers-four", "violent")))
def test_declining_a_window_looks_like_having_had_none(table):
    next_event, kit, declined = table.setup.kernels.next_event, table.setup.kit, Counter()
    for position in table.positions(4):
        seat, phase = position.current_player, int(position.states["phase"][0])
        if phase not in WINDOWS or (unasked := without_usable_cards(position)) is None:
            continue
        asked = position.clone()
        next_event(unasked.states, kit, STAY)
        next_event(asked.states, kit, table.setup.num_actions - 1)
        while asked.states["event"][0] == NO_EVENT and asked.current_player == seat:
            next_event(asked.states, kit, table.setup.num_actions - 1)
        for viewer in set(range(position.num_players)) - {seat}:
            assert (*shown(asked, viewer), asked.narrate(viewer)) == (*shown(unasked, viewer), unasked.narrate(viewer))
        if asked.states["status"][0] == Status.ASKING:
            assert asked.resample(0).states.tobytes() == unasked.resample(0).states.tobytes()
        declined[phase] += 1
    assert len(declined) >= 2


def test_the_others_cannot_tell_which_window_is_open():
    columns = {"Santa": ["gift"], "Jack": ["gift"]}
    table = turn_of("Santa", 0, columns=columns, hands={"Santa": ["Santa thief 1", "police"]})
    while_attacking = shown(table.game, 1)
    assert table.do("do not attack").asked == "Santa"
    assert shown(table.game, 1) == while_attacking


@at_every_table
def test_resample_keeps_what_the_seat_knows_and_owes_nothing_to_the_rest(table):
    rng = random.Random(0)
    for game in table.positions(2, every=8):
        if game.is_over:
            with pytest.raises(LudogymError, match="over"):
                game.resample(0)
            continue
        seat, seed, before = game.current_player, rng.getrandbits(64), game.states.tobytes()
        fresh = game.resample(seed)
        assert game.states.tobytes() == before
        assert twin(game, seat, rng).resample(seed).states.tobytes() == fresh.states.tobytes()
        check_position(fresh.setup, fresh.states)
        assert (fresh.current_player, shown(fresh, seat)) == (seat, shown(game, seat))


@at_tables(*FACESTAMP[:3])
def test_resample_forgets_how_the_last_player_held_their_cards(table):
    for game in table.positions(2, every=4):
        if not game.is_over and game.states["phase"][0] == 0:
            seat, one, other = game.current_player, game.clone(), game.clone()
            other.states["hand"][0, seat] = game.states["hand"][0, seat, ::-1]
            for each in (one, other):
                each.step(game.legal_actions()[0])
            if one.current_player not in (seat, None):
                assert one.resample(0).states.tobytes() == other.resample(0).states.tobytes()


def test_resample_puts_a_facestamp_card_in_each_hidden_place_as_often():
    game = Position("red eye", [], ["eye joker"], players=3, pile=["blue ear"] * 10).game
    joker = game.setup.kinds.index("eye joker")
    hands = sum((game.resample(seed).states["hand"][0] == joker).sum(axis=1) for seed in range(1000))
    assert hands.tolist() == pytest.approx([0, 250, 250, 0], abs=50)


def test_resample_puts_a_beffababbo_card_in_each_hidden_place_as_often():
    columns = {"Santa": ["bomb 2", "gift", "gift", "bomb 1"], "Befana": [None, None, None, "gift"]}
    game = turn_of("Santa", 3, columns=columns, hands={"Befana": ["police"], "Jack": ["gift"]}).go_on().game
    bomb, found = game.setup.kinds.index("bomb 2"), Counter()
    for seed in range(1600):
        state = game.resample(seed).states[0]
        found.update(deck=state["cards"][DECK, bomb].item(), hand=state["cards"][3, bomb].item())
        found.update(bombed=state["aside"][:, bomb].sum(), parcels=(state["parcel"] == bomb).sum())
    assert found == pytest.approx({"deck": 800, "hand": 200, "bombed": 200, "parcels": 400}, abs=70)


@pytest.mark.parametrize("name", ["facestamp", "beffababbo"])
def test_resample_gives_another_future_with_another_seed(name):
    def ending(game):
        while not game.is_over:
            game.step(game.legal_actions()[0])
        return game.text()

    game = new_game(name, 0)
    assert len({ending(game.resample(seed)) for seed in range(4)} | {ending(Game.deal(game.setup, 0))}) == 5
