"""Random decks, and training that moves from one deck to the next."""

import numpy as np
import pytest

import ludogym
from ludogym.policies.scripted import scripted_bots

GAMES = ["facestamp", "beffababbo"]


def decks_of_updates(learner, updates):
    decks = []
    for _ in range(updates):
        learner.update()
        decks.append(learner.league.batch.setup.options["deck"])
    return decks


@pytest.mark.parametrize("game", GAMES)
def test_random_decks_differ_follow_their_seed_and_fit_a_full_table(game):
    decks, again = ([scripted_bots(game).random_deck(np.random.default_rng(n)) for n in range(60)] for _ in range(2))
    assert decks == again and len({str(deck) for deck in decks}) == len(decks)
    for deck in decks:
        assert ludogym.make_setup(game, num_players=4, deck=deck).options["deck"] == deck


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "more"),
    [
        ("facestamp", {"imitation_steps": 1024, "snapshot_steps": 512, "overlap": True}),
        ("beffababbo", {"haste": 0.005, "snapshot_steps": 1024}),
    ],
)
def test_the_runs_own_deck_and_new_ones_take_turns_also_across_a_resume(make_learner, game, more):
    """A `deck_steps` of half an update must not skip a turn."""
    learner = make_learner(game, lens=1, deck_steps=256, self_play=0.2, **more)
    own, decks = ludogym.make_setup(game).options["deck"], decks_of_updates(learner, 7)
    first = decks.pop(3)
    assert decks == [own] * 6 and first != own
    resumed = make_learner(learner.checkpoint())
    (second,) = decks_of_updates(learner, 1)
    assert second not in (own, first) and decks_of_updates(resumed, 2) == [second, own]
    assert learner.checkpoint().policy().setup.options["deck"] == own


@pytest.mark.slow
def test_a_deck_lasts_for_its_steps_and_the_other_options_hold(make_learner):
    learner = make_learner(options={"num_players": 3}, lens=1, deck_steps=1000)
    own, own_again, first, first_again = decks_of_updates(learner, 8)[4:]
    assert own == own_again != first == first_again
    assert {setup.num_players for setup in learner.league.batch.setups} == {3}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({}, "needs a lens"),
        ({"lens": 1, "opponents": ["learned-v1"]}, "needs bots that play any deck: 'learned-v1'"),
        ({"lens": 1, "reward": lambda seen, *_: np.zeros(len(seen))}, "cannot go with reward="),
    ],
)
def test_what_reads_one_deck_is_refused_before_the_run_begins(tiny, tmp_path, more, cause):
    with pytest.raises(ludogym.LudogymError, match=f"deck_steps {cause}"):
        ludogym.train("facestamp", tmp_path / "run", steps=2048, deck_steps=512, **tiny, **more)
    assert not (tmp_path / "run").exists()
