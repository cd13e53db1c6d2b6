"""The notes that networks with a lens read. Compiled code checks no index, so their counts are checked here."""

import numpy as np
import pytest
from support.rules.tables import BEFFABABBO, FACESTAMP

from ludogym import LudogymError
from ludogym.envs.setup import make_setup
from ludogym.policies.lens import MAX_NOTE
from ludogym.policies.scripted import find_lens
from ludogym.training._networks.model import sample_decisions
from ludogym.training._networks.move_network import _kernel, notes

UNWRITTEN = np.float32(-12345)
every_lens = pytest.mark.parametrize("number", [1, 2])


def written(setup, number, observation, mask):
    """One position's notes and its moves', from buffers with room to spare."""
    lens = find_lens(setup.game, number)
    position, moves = np.full((1, 1000), UNWRITTEN), np.full(20_000, UNWRITTEN)
    arguments = observation[None], mask[None].view(np.int8), np.zeros(1, np.int64), position, moves
    _kernel(setup.kernels, lens)(0, 1, setup.kit, *arguments)
    counts = lens.position_notes, lens.move_notes * int(mask.sum())
    for part, count in zip((position[0], moves), counts, strict=True):
        assert np.flatnonzero(part != UNWRITTEN).tolist() == list(range(count))
    return np.concatenate([position[0, : counts[0]], moves[: counts[1]]])


@every_lens
@pytest.mark.parametrize("table", [*FACESTAMP, *BEFFABABBO], ids=lambda table: f"{table.game} {table.name}")
def test_a_lens_writes_the_notes_that_it_declares_and_they_keep_within_their_bound(table, number):
    for game in table.positions(1, every=3):
        features = written(game.setup, number, game.observation(), game.action_mask().astype(bool))
        assert np.abs(features).max() <= MAX_NOTE


@every_lens
@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_nonsense_gets_the_same_number_of_notes(game, number):
    setup, random = make_setup(game), np.random.default_rng(0)
    for seen in random.choice([0, 0, 0, 1, -3, 1e30, np.nan, np.inf], (200, setup.layout.size)).astype("f"):
        assert len(written(setup, number, seen, random.random(setup.num_actions) < 0.5))


@every_lens
@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_no_row_depends_on_its_neighbours_or_on_the_padding(game, number):
    setups = [make_setup(game, num_players=players) for players in (2, 3, 4)]
    lens, (observations, masks) = find_lens(game, number), sample_decisions(setups)
    positions, moves, places = notes(setups[0], lens, observations, masks, threads=2, padding=64)
    assert len(moves) % 64 == 0 and not moves[len(places) :].any()
    for row in range(0, len(masks), 997):
        alone = written(setups[0], number, observations[row], masks[row])
        assert alone.tolist() == [*positions[row], *moves[: len(places)][places // masks.shape[1] == row].ravel()]


@pytest.mark.parametrize("number", [0, 3, -1, 1.0, True, "1", None])
def test_an_unknown_lens_is_refused(number):
    with pytest.raises(LudogymError, match=r"facestamp has no lens .*; this release gives it 1 and 2$"):
        find_lens("facestamp", number)
