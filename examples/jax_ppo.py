"""Self-play PPO in JAX, all under `jit`: one network plays every seat, and `vmap` trains several seeds at once.

    pip install ".[jax]" optax
    python examples/jax_ppo.py --out runs/jax

Each seed's network trains at tables of 2, 3 and 4 players. It is saved as a policy file, which plays wherever a bot
does, and then it meets `greedy` in a match.
"""

import argparse
import shlex
import sys
import time
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

import ludogym
from ludogym.policies import NetworkPolicy
from ludogym.policies.files import write_policy

GAMES = 96  # How many games run at once, for each size of table.
MOVES = 32  # How many moves a rollout makes in each of them.
MINIBATCHES = 8
HIDDEN = (128, 128)
LEARNING_RATE = 3e-3
GAE_LAMBDA = 0.8
CLIP = 0.2
ENTROPY_WEIGHT = 0.01
REPORTS = 10  # Training returns to Python this many times, only to print its progress.

Layers = list[tuple[Array, Array]]  # Each layer's weight (inputs, outputs) and bias.


class Learner(NamedTuple):
    """All that one seed carries from one update to the next."""

    layers: Layers
    optimizer_state: Any
    games: list[Any]  # A batch of states for each environment.
    key: Array


class Samples(NamedTuple):
    """What the loss reads, with a row for each decision."""

    observations: Array
    masks: Array
    actions: Array
    log_probs: Array
    returns: Array
    advantages: Array
    valid: Array


class Rollout(NamedTuple):
    """Each array is (move, game, ...). `rewards` and `ended` are what followed the action."""

    observations: Array
    masks: Array
    players: Array
    actions: Array
    log_probs: Array
    values: Array
    rewards: Array
    ended: Array


def new_learner(envs: list[Any], optimizer: optax.GradientTransformation, key: Array) -> Learner:
    key, network_key, deal_key = jax.random.split(key, 3)
    shapes = list(pairwise([*envs[0].observation_shape, *HIDDEN, envs[0].num_actions + 1]))
    scales = [1.0] * len(HIDDEN) + [0.01]  # A small last layer starts the policy near uniform.
    layers = [
        (jax.nn.initializers.lecun_uniform()(layer_key, shape) * scale, jnp.zeros(shape[1]))
        for layer_key, shape, scale in zip(jax.random.split(network_key, len(shapes)), shapes, scales, strict=True)
    ]
    deal_keys = jax.random.split(deal_key, (len(envs), GAMES))
    games = [jax.vmap(env.init)(keys) for env, keys in zip(envs, deal_keys, strict=True)]
    return Learner(layers, optimizer.init(layers), games, key)


def forward(layers: Layers, observations: Array, masks: Array) -> tuple[Array, Array]:
    """The log-probability of each action, and the value. The last layer gives a logit an action, then the value."""
    units = observations
    for weight, bias in layers[:-1]:
        units = jax.nn.relu(units @ weight + bias)
    outputs = units @ layers[-1][0] + layers[-1][1]
    return jax.nn.log_softmax(jnp.where(masks, outputs[..., :-1], -1e9)), outputs[..., -1]


def chosen(log_probs: Array, actions: Array) -> Array:
    return jnp.take_along_axis(log_probs, actions[..., None], -1)[..., 0]


def collect(env: Any, layers: Layers, games: Any, key: Array) -> tuple[Any, Rollout]:
    """Play on. Each step is the move of whichever seat is asked, and a game that ends is dealt again at once."""

    def move(games: Any, key: Array) -> tuple[Any, Rollout]:
        log_probs, values = forward(layers, games.observation, games.legal_action_mask)
        actions = jax.random.categorical(key, log_probs)
        after = jax.vmap(env.step)(games, actions)
        decision = games.observation, games.legal_action_mask, games.current_player, actions
        return after, Rollout(*decision, chosen(log_probs, actions), values, after.rewards, after.terminated)

    return jax.lax.scan(move, games, jax.random.split(key, MOVES))


def seat_advantages(rollout: Rollout) -> tuple[Array, Array]:
    """Generalised advantage estimation (GAE), undiscounted, along each seat's own decisions.

    In a game of turns the next row is often another seat's, so plain GAE would learn from an opponent's value and
    reward. This keeps one running return for each seat. It also says which decisions are valid: a seat's last one in an
    unfinished game has no outcome yet, and only lends its value to those before it.
    """

    def back(carry: tuple[Array, Array], row: Rollout) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
        returns, known = carry  # (game, seat): the return after the seat's latest decision, and whether it is known.
        returns = jnp.where(row.ended[:, None], row.rewards, returns)
        known |= row.ended[:, None]
        valid = chosen(known, row.players)
        advantages = jnp.where(valid, chosen(returns, row.players) - row.values, 0)
        acting = row.players[:, None] == jnp.arange(returns.shape[1])
        returns = jnp.where(acting, (row.values + GAE_LAMBDA * advantages)[:, None], returns)
        return (returns, known | acting), (advantages, valid)

    nothing = jnp.zeros_like(rollout.rewards[0])
    return jax.lax.scan(back, (nothing, nothing.astype(bool)), rollout, reverse=True)[1]


def to_samples(rollout: Rollout) -> Samples:
    advantages, valid = seat_advantages(rollout)
    decisions = rollout.observations, rollout.masks, rollout.actions, rollout.log_probs
    samples = Samples(*decisions, rollout.values + advantages, advantages, valid)
    return jax.tree.map(lambda array: array.reshape(-1, *array.shape[2:]), samples)


def loss(layers: Layers, batch: Samples) -> Array:
    """PPO's clipped objective, a squared error for the value, and an entropy bonus."""
    log_probs, values = forward(layers, batch.observations, batch.masks)
    value_errors = jnp.square(values - batch.returns)
    advantages = jax.nn.standardize(batch.advantages, where=batch.valid, epsilon=1e-10)
    ratios = jnp.exp(chosen(log_probs, batch.actions) - batch.log_probs)
    gains = jnp.minimum(ratios * advantages, jnp.clip(ratios, 1 - CLIP, 1 + CLIP) * advantages)
    entropies = -(jnp.exp(log_probs) * log_probs).sum(-1)
    return (value_errors - gains - ENTROPY_WEIGHT * entropies).mean(where=batch.valid)


def update(envs: list[Any], optimizer: optax.GradientTransformation, learner: Learner) -> Learner:
    """A rollout in each environment, and one pass over them all in shuffled minibatches."""
    key, shuffle_key, *play_keys = jax.random.split(learner.key, 2 + len(envs))
    games = []
    parts = []
    for env, states, play_key in zip(envs, learner.games, play_keys, strict=True):
        states, rollout = collect(env, learner.layers, states, play_key)
        games.append(states)
        parts.append(to_samples(rollout))
    samples = jax.tree.map(lambda *arrays: jnp.concatenate(arrays), *parts)

    def descend(carry: tuple[Layers, Any], rows: Array) -> tuple[tuple[Layers, Any], None]:
        layers, optimizer_state = carry
        gradients = jax.grad(loss)(layers, jax.tree.map(lambda array: array[rows], samples))
        changes, optimizer_state = optimizer.update(gradients, optimizer_state)
        return (optax.apply_updates(layers, changes), optimizer_state), None

    minibatches = jax.random.permutation(shuffle_key, len(samples.actions)).reshape(MINIBATCHES, -1)
    (layers, optimizer_state), _ = jax.lax.scan(descend, (learner.layers, learner.optimizer_state), minibatches)
    return Learner(layers, optimizer_state, games, key)


def train(envs: list[Any], seeds: list[int], updates: int) -> Layers:
    """The trained layers of all the seeds, with the seed as each array's first axis."""
    schedule = optax.linear_schedule(LEARNING_RATE, LEARNING_RATE / 50, updates * MINIBATCHES)
    optimizer = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(schedule, b2=0.99))
    update_all = jax.vmap(partial(update, envs, optimizer))

    @jax.jit
    def run(learners: Learner, first: int, last: int) -> Learner:
        return jax.lax.fori_loop(first, last, lambda _, learners: update_all(learners), learners)

    keys = jnp.stack([jax.random.key(seed) for seed in seeds])
    learners = jax.jit(jax.vmap(partial(new_learner, envs, optimizer)))(keys)
    began = time.perf_counter()
    for first, last in pairwise(sorted({updates * report // REPORTS for report in range(REPORTS + 1)})):
        learners = jax.block_until_ready(run(learners, first, last))
        print(f"{last * len(envs) * GAMES * MOVES:,} steps a seed in {time.perf_counter() - began:.0f} s", flush=True)
    return learners.layers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--game", default="facestamp")
    parser.add_argument("--players", type=int, nargs="+", default=[2, 3, 4], help="the matches use the first size")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--steps", type=int, default=3_000_000, help="for each seed, counting every seat's moves")
    parser.add_argument("--games", type=int, default=4000, help="for each match at the end")
    parser.add_argument("--out", type=Path, default=Path("runs/jax"), help="the folder for the policy files")
    arguments = parser.parse_args()

    arguments.out.mkdir(parents=True, exist_ok=True)
    envs = [ludogym.to_jax(arguments.game, auto_reset=True, num_players=players) for players in arguments.players]
    rollout_steps = len(envs) * GAMES * MOVES
    updates = max(arguments.steps // rollout_steps, 1)
    trained = train(envs, arguments.seeds, updates)
    paths = [arguments.out / f"{arguments.game}-{seed}.safetensors" for seed in arguments.seeds]
    for index, (seed, path) in enumerate(zip(arguments.seeds, paths, strict=True)):
        layers = [(np.asarray(weight[index].T), np.asarray(bias[index])) for weight, bias in trained]
        run = {"command": shlex.join(["python", *sys.argv]), "seed": seed, "steps": updates * rollout_steps}
        write_policy(path, NetworkPolicy(path.name, envs[0].setup, layers, training=[run]))
    for path in paths:
        print(ludogym.match(arguments.game, [path, *["greedy"] * (arguments.players[0] - 1)], arguments.games))


if __name__ == "__main__":
    main()
