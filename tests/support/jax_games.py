"""What the tests of the JAX environment share. Only tests/integrations can import this, as it needs JAX."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from support.environments import SHORT

import ludogym


def short_env(game, players=2, opponents=None, **options):
    return ludogym.to_jax(game, opponents, num_players=players, **SHORT[game] | options)


def keys(count, seed=0):
    return jax.random.split(jax.random.key(seed), count)


def deal(env, count, seed=0):
    return jax.vmap(env.init)(keys(count, seed))


def first_legal(states):
    return states.legal_action_mask.argmax(-1).astype(jnp.int32)


@partial(jax.jit, static_argnums=(0, 2))
def play(env, states, moves):
    """A batch of games after so many steps, each with the first legal action."""
    return jax.lax.scan(lambda old, _: (jax.vmap(env.step)(old, first_legal(old)), None), states, length=moves)[0]


def row(states, index):
    return jax.tree.map(lambda array: array[index], states)


def equal(one, other):
    """Whether two pytrees hold the same arrays, with the same types."""
    pairs = zip(jax.tree.leaves(one), jax.tree.leaves(other), strict=True)
    return all(left.dtype == right.dtype and np.array_equal(left, right) for left, right in pairs)
