"""`on_illegal="replace"`: a random legal action in place of a masked one."""

from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch

_SEED_BITS = 32


def replacements(batch: Batch, rows: Array) -> Array:
    """A uniformly random legal action for each live game, from the seed that a bot in that seat would get.

    So a seeded game repeats, alone or in a batch, and the cards' generator is not touched.
    """
    _, masks, seeds = batch.look(rows)
    counted = masks.cumsum(axis=1)
    chosen = (seeds * counted[:, -1]) >> _SEED_BITS
    return (counted > chosen[:, None]).argmax(axis=1)
