"""Random play in `ludogym.to_jax`, by the same loop that Pgx is timed with."""

from typing import Any

import jax
import numpy as np
from jax.lax import population_count

import ludogym
from benchmarks.speed.ours import SETTLING_STEPS, registered
from benchmarks.speed.peers import SCANNED_STEPS, pick_in_jax
from benchmarks.speed.timing import BATCH, Loop


def pick_by_bits(masks: jax.Array, draws: jax.Array) -> jax.Array:
    """The same pick as `pick_in_jax`, by bisecting the mask's bits. XLA's running totals are slow for many actions."""
    parts = [masks[:, start : start + 32] for start in range(0, masks.shape[1], 32)]
    word, *later = ((part.astype(np.uint32) << np.arange(part.shape[1], dtype=np.uint32)).sum(1) for part in parts)
    place = (draws * sum(map(population_count, [word, *later]))).astype(np.uint32)
    action = jax.numpy.zeros(len(masks), np.int32)
    for width, following in [*((32, each) for each in later), *((half, None) for half in (16, 8, 4, 2, 1))]:
        passed = population_count(word & np.uint32((1 << width) - 1))
        is_beyond = place >= passed
        place -= passed * is_beyond
        action += width * is_beyond
        word = jax.numpy.where(is_beyond, word >> width if following is None else following, word)
    return action


def scanned(game: str, by_bits: bool = False) -> Loop:
    pick = pick_by_bits if by_bits else pick_in_jax
    registered(game)
    env = ludogym.to_jax(game, auto_reset=True)

    def move(states: Any, draws: jax.Array) -> tuple[Any, None]:
        return jax.vmap(env.step)(states, pick(states.legal_action_mask, draws)), None

    compiled = jax.jit(lambda states, draws: jax.lax.scan(move, states, draws)[0], donate_argnums=0)
    states = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(0), BATCH))
    draws = jax.numpy.asarray(np.random.default_rng(0).random((SCANNED_STEPS, BATCH), np.float32))

    def play() -> int:
        nonlocal states
        states = jax.block_until_ready(compiled(states, draws))
        return SCANNED_STEPS * BATCH

    for _ in range(SETTLING_STEPS // SCANNED_STEPS):
        play()
    return Loop(play, env.observation_shape[0])
