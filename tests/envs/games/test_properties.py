"""What holds at every position of both games, whatever the options."""

import random

import numpy as np
import pytest
from support.rules.tables import BEFFABABBO, EFFORT, FACESTAMP, at_every_table

from ludogym import check_game
from ludogym.envs._states.saving import check_position
from ludogym.envs.authoring.record import named
from ludogym.envs.batch import Batch
from ludogym.envs.errors import IllegalActionError, LudogymError


def facestamp_cards(state):
    loose = [*state["hand"].ravel().tolist(), *state["pile"][: state["pile_size"]].tolist()]
    return np.bincount([card for card in loose if card >= 0], minlength=len(state["centre"])) + state["centre"]


def beffababbo_cards(state):
    cards = state["cards"].sum(axis=0) + state["aside"].sum(axis=0) + state["couriers_out"]
    cards[:3] += [state["won"].sum(), *state["defences"].sum(axis=(0, 1))]
    for card in [*state["parcel"].ravel().tolist(), *state["waiting"][: state["num_waiting"]], state["acting"]]:
        if card >= 0:
            cards[card] += 1
    return cards


@at_every_table
def test_no_card_is_made_or_lost_even_between_decisions(table):
    count = {"facestamp": facestamp_cards, "beffababbo": beffababbo_cards}[table.game]
    deck = [table.setup.options["deck"].get(name, 0) for name in table.setup.kinds]
    for position in table.events(2):
        cards = count(position.states[0]).tolist()
        assert cards[: len(deck)] == deck and not any(cards[len(deck) :]), position.narrate()


@at_every_table
def test_every_game_ends_and_pays_each_side_by_its_share_of_the_win(table):
    batch, options = table.batch(300), table.setup.options
    assert not np.any(batch.score()[0]) and not np.any(batch.score()[1])
    batch.play_out()
    assert batch.over().all()
    if table.game == "facestamp":
        assert (batch.states["turns"] <= options["max_turns"]).all()
        scores = batch.states["stamps"][:, : options["num_players"]]
    else:
        assert (batch.states["round_number"] <= options["max_rounds"]).all()
        scores = batch.states["won"]
    (shares, rewards), sides = batch.score(), len(table.setup.sides)
    winners = shares > 0
    assert (scores == scores.max(axis=1, keepdims=True))[winners].all()
    np.testing.assert_allclose(shares, winners / winners.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(rewards, ((sides * shares - 1) / (sides - 1))[:, table.setup.seat_sides], atol=1e-12)


@at_every_table
def test_the_mask_is_exactly_what_step_accepts_and_is_never_empty(table):
    actions, rng = np.arange(table.setup.num_actions), random.Random(0)
    copies = Batch(table.setup, len(actions))
    copies.deal(actions)
    for game in table.positions(2, every=4):
        mask, before = game.action_mask(), game.states.tobytes()
        if game.is_over:
            assert (game.legal_actions(), actions[mask].tolist()) == ([], [actions[-1]])
            mask[:] = False
        else:
            assert actions[mask].tolist() == game.legal_actions() != []
            copies.states.view(np.uint8)[:] = np.frombuffer(before * len(actions), np.uint8)
            copies.play(actions, forfeit=True)
            assert np.array_equal(copies.states["forfeited"] == 0, mask)
        with pytest.raises(IllegalActionError):
            game.step(rng.choice(actions[~mask]))
        assert game.states.tobytes() == before


@pytest.mark.slow
@pytest.mark.parametrize("tables", [FACESTAMP, BEFFABABBO], ids=lambda tables: tables[0].game)
def test_the_check_for_authors_finds_no_fault(tables):
    """It covers indices, declared ranges, saving, seeds, words, and twins from `redeal`."""
    checked = check_game(tables[0].game, games=2 * EFFORT, tables=[table.options for table in tables])
    assert checked.tables == len(tables) and checked.twins and checked.event_comparisons


@at_every_table
def test_every_event_is_told(table):
    assert all(position.narrate() for position in table.events(1))


@at_every_table
def test_a_damaged_position_is_refused_or_can_be_played_to_the_end(table):
    """Compiled code checks no index, so whatever passes for a saved game must be safe to play on."""
    rng, batch, refused = random.Random(0), Batch(table.setup, 1), 0
    fields = {name: spec for name, spec in table.setup.record.fields().items() if spec.saved and spec.high}
    batch.deal([0])
    for game in table.positions(1, every=3):
        for name in rng.sample(sorted(fields), min(4 * EFFORT, len(fields))):
            damaged, spec = game.clone(), fields[name]
            values = damaged.states[name].reshape(-1)
            values[rng.randrange(min(len(values), 20))] = rng.randint(spec.low, min(spec.high, rng.choice([4, 120])))
            try:
                check_position(table.setup, damaged.states)
            except LudogymError:
                refused += 1
                continue
            assert damaged.text() and table.setup.observation_space().contains(damaged.observation()), name
            batch.states[:] = (damaged if damaged.is_over else damaged.resample(0)).states
            batch.play_out()
            table.setup.spec.check(table.setup, named(batch.states))
    assert refused
