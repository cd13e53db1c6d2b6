"""Code that was written for Pgx runs unchanged: Pgx's own helpers, and mctx's tree search."""

import jax
import jax.numpy as jnp
import mctx
import pytest
from pgx.experimental import act_randomly, auto_reset
from support.environments import every_game, run_python
from support.jax_games import deal, keys, short_env

import ludogym

GAMES = 64


@every_game
@pytest.mark.parametrize("opponents", [None, "greedy"])
def test_pgxs_auto_reset_and_act_randomly_play_on_and_on(game, opponents):
    env = short_env(game, 3, opponents)
    step = jax.vmap(auto_reset(env.step, env.init))

    def move(states, key):
        act_key, step_key = jax.random.split(key)
        states = step(states, act_randomly(act_key, states.legal_action_mask), jax.random.split(step_key, GAMES))
        return states, (states.terminated, states.rewards, states.legal_action_mask.all(-1))

    _, (ended, rewards, finished_mask) = jax.lax.scan(move, deal(env, GAMES), keys(300, seed=1))
    assert (ended.sum(0) >= 2).all() and not finished_mask.any()
    assert ended.mean() < 0.4, "legal moves must not forfeit"
    assert not rewards[~ended].any() and rewards[ended].any(-1).mean() > 0.5


def test_an_mctx_search_over_resampled_states_beats_random_play():
    """Each search starts from one determinization, and values a leaf by a random playout."""
    env = short_env("facestamp", opponents="random")
    games = jnp.arange(256)

    def own_reward(states):
        return states.rewards[games, states.current_player]

    def logits(states):
        return jnp.where(states.legal_action_mask, 0.0, -1e9)

    def finish(states, key, choose):
        def move(carry):
            states, key, total = carry
            key, choice = jax.random.split(key)
            states = jax.vmap(env.step)(states, choose(choice, states))
            return states, key, total + own_reward(states)

        return jax.lax.while_loop(lambda carry: ~carry[0].terminated.all(), move, (states, key, games * 0.0))[2]

    def at_random(key, states):
        return act_randomly(key, states.legal_action_mask)

    def expand(params, key, actions, states):
        step_key, playout_key = jax.random.split(key)
        states = jax.vmap(env.step)(states, actions, jax.random.split(step_key, len(games)))
        value = finish(states, playout_key, at_random)
        discount = jnp.where(states.terminated, 0.0, 1.0)
        output = mctx.RecurrentFnOutput(
            reward=own_reward(states), discount=discount, prior_logits=logits(states), value=value
        )
        return output, states

    def by_search(key, states):
        world_key, search_key = jax.random.split(key)
        worlds = jax.vmap(env.resample)(states, jax.random.split(world_key, len(games)))
        root = mctx.RootFnOutput(prior_logits=logits(states), value=games * 0.0, embedding=worlds)
        invalid = ~states.legal_action_mask
        return mctx.gumbel_muzero_policy(None, search_key, root, expand, 24, invalid, max_depth=2).action

    states, key = deal(env, len(games)), jax.random.key(1)
    searched, unsearched = (jax.jit(finish, static_argnums=2)(states, key, each) for each in (by_search, at_random))
    assert searched.mean() > unsearched.mean() + 0.3


def test_the_ppo_example_trains_two_seeds_at_once_and_seats_both(request, tmp_path):
    example = request.config.rootpath / "examples" / "jax_ppo.py"
    printed = run_python(example, "--steps", 500_000, "--players", 2, "--seeds", 4, 5, "--games", 20, "--out", tmp_path)
    assert printed.count("20 games") == 2
    policies = [ludogym.load_policy(tmp_path / f"facestamp-{seed}.safetensors") for seed in (4, 5)]
    assert (policies[0].layers[0][0] != policies[1].layers[0][0]).any()
    assert all(ludogym.match("facestamp", [policy, "random"], 1000).bots[0].low > 0.55 for policy in policies)
