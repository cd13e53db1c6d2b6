"""What the second lenses guess of hidden cards, and the integers in which their networks play."""

from itertools import pairwise

import numpy as np
import pytest

import ludogym
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.beffababbo.state import CIRCLE, GIFT, ROWS
from ludogym.policies._inference.network import NetworkPolicy
from ludogym.policies.beffababbo import lens as beffababbo
from ludogym.policies.beffababbo._forecast import guess_parcels, new_forecast, open_column
from ludogym.policies.facestamp import lens as facestamp
from ludogym.policies.facestamp._second_lens import read_next_hand
from ludogym.policies.lens import Lens
from ludogym.policies.scripted import find_lens
from ludogym.training._networks.move_network import notes


def self_play(game, players, games=200, moves=120):
    """The set-up, and the states, observations and masks of learned-v2's decisions."""
    batch, parts = Batch(ludogym.make_setup(game, num_players=players), games), []
    policy = ludogym.load_policy("learned-v2", game)
    batch.deal(spread_seeds(5, games))
    for _ in range(moves):
        seen, masks, seeds = batch.look()
        parts.append((np.frombuffer(batch.states.tobytes(), np.uint8), seen, masks))
        batch.play(policy.act(seen, masks, seeds))
        batch.deal(None, np.flatnonzero(batch.over()))
    states, seen, masks = map(np.concatenate, zip(*parts, strict=True))
    return batch.setup, states.view(batch.states.dtype), seen, masks


def guess_hands(kits, observations, chances):
    for row, seen in enumerate(observations):
        outlook = facestamp.new_outlook()
        facestamp._read_table(kits[0], seen, outlook)
        for lens in range(2):
            if lens:
                read_next_hand(kits[0], seen, outlook)
            else:
                facestamp.count_cards(kits[0], seen, outlook)
            for kind in range(chances.shape[2]):
                chances[row, lens, kind] = outlook.chances[kind] / facestamp.CERTAIN


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 4])
def test_facestamps_guesses_the_next_hand_better_than_the_first_lens(players):
    setup, states, seen, _ = self_play("facestamp", players)
    chances = np.zeros((len(seen), 2, len(setup.kinds)))
    setup.kernels.compile(guess_hands)(setup.kit, seen, chances)
    assert chances.sum(2) == pytest.approx(1, abs=1e-3)
    hands = states["hand"][np.arange(len(seen)), (states["player"] + 1) % players].astype(int)
    playing = states["phase"] == 0
    first, second = np.log(np.take_along_axis(chances, hands[:, None], 2)[playing]).mean((0, 2))
    assert second > first + 0.002


def guess_columns(kits, observations, gifts):
    for row, seen in enumerate(observations):
        outlook, forecast = beffababbo.new_outlook(), new_forecast()
        beffababbo._read_table(kits[0], seen, outlook)
        beffababbo.guess_gifts(kits[0], seen, outlook)
        guess_parcels(kits[0], seen, outlook, forecast)
        for column in range(CIRCLE):
            gifts[row, 0, column] = outlook.gifts[column, ROWS]
            open_column(kits[0], seen, outlook, forecast, column)
            gifts[row, 1, column] = outlook.gifts[column, ROWS]


@pytest.mark.slow
def test_beffababbos_guesses_the_gifts_in_each_column_better_than_the_first_lens():
    setup, states, seen, _ = self_play("beffababbo", 4, moves=200)
    guesses, rows = np.zeros((len(seen), 2, CIRCLE)), np.arange(len(seen))[:, None]
    setup.kernels.compile(guess_columns)(setup.kit, seen, guesses)
    columns = (states["player"][:, None] + np.arange(CIRCLE)) % CIRCLE
    truth = (states["parcel"][rows, columns] == GIFT).sum(2)
    first, second = np.square(guesses - truth[:, None]).mean((0, 2))
    assert second < first and guesses[:, 1].mean() == pytest.approx(truth.mean(), rel=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
@pytest.mark.parametrize(
    ("hidden", "size"),
    [((128, 64), 1), ((5,), 1), ((241, 33, 17), 1), ((2048, 48), 1), ((32,) * 8, 1), ((64, 32), 1e3), ((64, 32), 1e-3)],
)
def test_integers_give_what_floats_would_whatever_the_shape_and_size_of_the_weights(game, hidden, size):
    setup, _, seen, masks = self_play(game, 3, games=8)
    lens, random = find_lens(game, 2), np.random.default_rng(0)
    positions, moves, places = notes(setup, lens, seen, masks)
    units, layers = np.hstack([positions[places // masks.shape[1]], moves]), []
    for inputs, outputs in pairwise([units.shape[1], *hidden, 2]):
        weight = random.normal(0, size * (2 / inputs) ** 0.5, (outputs, inputs)).astype("f")
        units = (np.maximum(units, 0) if layers else units) @ weight.T
        layers.append((weight, random.normal(0, 0.3 * units.std(), outputs).astype("f")))
        units += layers[-1][1]
    logits, values = NetworkPolicy("made up", setup, layers, lens=lens).outputs(seen, masks)
    assert np.abs(logits.ravel()[places] - units[:, 0]).max() < 0.08 * units[:, 0].std()
    forced = masks.sum(1) == 1
    assert np.abs(values[forced] - units[forced[places // masks.shape[1]], 1]).max() < 0.08 * units[:, 1].std()


@pytest.mark.slow
@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_the_shipped_network_plays_as_it_was_trained_at_any_batch_size(game):
    _, _, seen, masks = self_play(game, 4, games=40)
    policy = ludogym.load_policy("learned-v3", game)
    in_floats = Lens(policy.lens.take_notes, policy.lens.position_notes, policy.lens.move_notes)
    odds, chances = policy.evaluate(seen, masks)
    exact_odds, exact_chances = NetworkPolicy("exact", policy.setup, policy.layers, lens=in_floats).evaluate(
        seen, masks
    )
    assert np.abs(odds - exact_odds).sum(1).mean() < 0.01 and np.abs(chances - exact_chances).max() < 0.01
    for row in range(0, len(seen), 97):
        assert policy.evaluate(seen[row : row + 1], masks[row : row + 1])[0].tolist() == [odds[row].tolist()]
