"""Random play in `ludogym.to_jax`, by the same loop that Pgx is timed with."""

from typing import Any

import jax
import numpy as np

import ludogym
from benchmarks.speed.ours import SETTLING_STEPS, registered
from benchmarks.speed.peers import SCANNED_STEPS, pick_in_jax
from benchmarks.speed.timing import BATCH, Loop


def scanned(game: str) -> Loop:
    registered(game)
    env = ludogym.to_jax(game, auto_reset=True)

    def move(states: Any, draws: jax.Array) -> tuple[Any, None]:
        return jax.vmap(env.step)(states, pick_in_jax(states.legal_action_mask, draws)), None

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
