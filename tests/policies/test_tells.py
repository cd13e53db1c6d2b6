"""The hands that FaceStamp's search imagines for the other seats."""

import numpy as np
import pytest

import ludogym
from ludogym.envs._engine.engine import resample
from ludogym.envs.authoring.record import copy_records
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.facestamp.cards import Type
from ludogym.envs.facestamp.state import MEMORY
from ludogym.envs.setup import make_setup
from ludogym.policies.facestamp.outlook import suspect


def imagine_rows(states, kits, blind):
    for row in range(len(states)):
        resample(states[row], kits[0], row)
        if not blind:
            suspect(states[row], kits[0])


def imagine(setup, states, blind=False):
    states = copy_records(states)
    setup.kernels.compile(imagine_rows)(states, setup.kit, blind)
    return states


def self_play(players, games, bot="learned-v2", **options):
    batch, seen = Batch(make_setup("facestamp", num_players=players, **options), games), bytearray()
    batch.deal(spread_seeds(3, games))
    policy = ludogym.load_policy(bot, game="facestamp", **options)
    while len(rows := np.flatnonzero(~batch.over())):
        seen += batch.states[rows].tobytes()
        batch.play(policy.act(*batch.look(rows)), rows)
    return batch.setup, np.frombuffer(seen, batch.states.dtype)


def of_next_seat(states, name):
    return states[name][np.arange(len(states)), (states["player"] + 1) % states["num_players"]]


def copies(hands):
    return (hands[..., None] == np.arange(40)).sum(-2)


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3, 4])
def test_they_are_nearer_to_the_true_hands_than_a_blind_deal(players):
    setup, truth = self_play(players, 600)
    true, guessed, blind = (
        copies(of_next_seat(states, "hand")) for states in (truth, imagine(setup, truth), imagine(setup, truth, True))
    )
    assert np.minimum(true, guessed).sum() > 1.07 * np.minimum(true, blind).sum()


def test_a_seat_that_a_wink_would_win_for_seldom_holds_one_of_a_colour_that_it_let_go():
    setup, truth = self_play(2, 4000)
    kit = setup.kit[0]
    truth = truth[of_next_seat(truth, "stamps") == 5]
    missed = of_next_seat(truth, "unmatched").reshape(len(truth), -1, 4).max(2) == MEMORY
    colours = np.packbits(missed, 1, bitorder="little")

    def winks(states):
        hands = of_next_seat(states, "hand")
        return ((kit["type"][hands] == Type.WINK) & (kit["colours"][hands] & colours != 0)).sum()

    assert winks(imagine(setup, truth)) == pytest.approx(winks(truth), rel=0.25)
    assert winks(imagine(setup, truth, True)) > 1.5 * winks(truth)


def test_they_fit_all_that_the_seat_knows_even_after_a_reshuffle():
    deck = {
        "red eye": 6,
        "pink eye + brown ear": 6,
        "brown mouth": 6,
        "nose joker": 3,
        "red wink": 3,
        "pink pustule": 3,
    }
    setup, truth = self_play(3, 60, "random", deck=deck)
    guesses, rows, me = imagine(setup, truth), np.arange(len(truth)), truth["player"]
    assert (guesses["hand"][rows, me] == truth["hand"][rows, me]).all()
    known = truth["held"][rows, me, :40]
    in_hands = copies(guesses["hand"][:, :3]).sum(1)
    assert known.any() and (in_hands - copies(truth["hand"][rows, me]) >= known).all()
    piles = np.where(np.arange(guesses["pile"].shape[1]) < guesses["pile_size"][:, None], guesses["pile"], -1)
    assert (in_hands + copies(piles) + guesses["centre"][:, :40] == setup.kit[0]["copies"][:40]).all()
