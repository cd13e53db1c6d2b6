"""Random play in the other libraries, by each public route that might be the fastest."""

import itertools
from typing import Any

import numpy as np

from benchmarks.speed.timing import BATCH, Loop, pick

SCANNED_STEPS = 32
LONGEST_LEDUC = 8
COUNTED_GAMES = 3000
ROLLOUTS = 100


def open_spiel(name: str, route: str) -> Loop:
    """`route` is "set_from", or the name of the state's method that returns a tensor."""
    import pyspiel
    from open_spiel.python.observation import make_observation

    game = pyspiel.load_game(name)
    terminal = int(pyspiel.PlayerId.TERMINAL)
    observe = make_observation(game).set_from if route == "set_from" else getattr(type(game.new_initial_state()), route)

    def play() -> int:
        state = game.new_initial_state()
        decisions = 0
        while (player := state.current_player()) != terminal:
            if player >= 0:
                observe(state, player)
                decisions += 1
            state.apply_action(pick(state.legal_actions()))  # These games' chance outcomes are equally likely too.
        return decisions

    return Loop(play, game.observation_tensor_size() if route == "set_from" else getattr(game, f"{route}_size")())


def open_spiel_playouts(name: str, route: str) -> Loop:
    import pyspiel

    game = pyspiel.load_game(name)
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(game.num_players())]
    decisions = 0
    for seed in range(COUNTED_GAMES):  # Counted beforehand, so that counting is not timed.
        pyspiel.evaluate_bots(state := game.new_initial_state(), bots, seed)
        decisions += sum(move.player >= 0 for move in state.full_history())
    length = decisions / COUNTED_GAMES
    seeds = itertools.count()

    def with_bots() -> int:
        for _ in range(ROLLOUTS):
            pyspiel.evaluate_bots(game.new_initial_state(), bots, next(seeds))
        return round(ROLLOUTS * length)

    # A search of one simulation is how Python reaches the C++ rollouts. They start after the deal.
    search = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(ROLLOUTS, 0), 1.0, 1, 100, False, 0, False)

    def with_rollouts() -> int:
        state = game.new_initial_state()
        while state.is_chance_node():
            state.apply_action(pick(state.legal_actions()))
        search.mcts_search(state)
        return round(ROLLOUTS * length)

    return Loop({"evaluate_bots": with_bots, "RandomRolloutEvaluator": with_rollouts}[route])


def pick_in_jax(masks: Any, draws: Any) -> Any:
    totals = masks.cumsum(1)
    return (totals <= (draws * totals[:, -1]).astype(totals.dtype)[:, None]).sum(1)


def pgx(scan: bool, generator: str) -> Loop:
    """`generator` is one of JAX's random number generators, which deals the cards."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("leduc_holdem")
    step = jax.vmap(auto_reset(env.step, env.init))

    def move(carry: Any, draws: Any) -> tuple[Any, None]:
        state, key = carry
        keys = jax.random.split(key, BATCH + 1)
        return (step(state, pick_in_jax(state.legal_action_mask, draws), keys[1:]), keys[0]), None

    keys = jax.random.split(jax.random.key(0, impl=generator), BATCH + 1)
    carry = jax.jit(jax.vmap(env.init))(keys[1:]), keys[0]
    draws = jax.numpy.asarray(np.random.default_rng(0).random((SCANNED_STEPS, BATCH), np.float32))
    compiled = jax.jit((lambda carry, draws: jax.lax.scan(move, carry, draws)) if scan else move)
    calls = [draws] if scan else list(draws)

    def play() -> int:
        nonlocal carry
        for drawn in calls:
            carry, _ = compiled(carry, drawn)
        jax.block_until_ready(carry)
        return SCANNED_STEPS * BATCH

    return Loop(play, int(np.prod(env.observation_shape)))


def pgx_episodes(generator: str) -> Loop:
    """Pgx's `auto_reset` deals for every game at every step. This deals once, and steps until the longest game ends."""
    import jax
    import pgx

    env = pgx.make("leduc_holdem")

    def move(state: Any, draws: Any) -> tuple[Any, Any]:
        return jax.vmap(env.step)(state, pick_in_jax(state.legal_action_mask, draws)), (~state.terminated).sum()

    @jax.jit
    def episodes(key: Any, draws: Any) -> tuple[Any, Any, Any]:
        keys = jax.random.split(key, BATCH + 1)
        state, decisions = jax.lax.scan(move, jax.vmap(env.init)(keys[1:]), draws)
        return keys[0], decisions.sum(), state  # Were the state not returned, XLA would drop the observations.

    key = jax.random.key(0, impl=generator)
    calls = list(jax.numpy.asarray(np.random.default_rng(0).random((4, LONGEST_LEDUC, BATCH), np.float32)))

    def play() -> int:
        nonlocal key
        counts = []
        for draws in calls:
            key, decisions, _ = episodes(key, draws)
            counts.append(decisions)
        return sum(map(int, counts))

    return Loop(play, int(np.prod(env.observation_shape)))


def rlcard() -> Loop:
    import rlcard

    env = rlcard.make("leduc-holdem", {"seed": 0})

    def play() -> int:
        (state, _) = env.reset()
        decisions = 0
        while not env.is_over():
            state, _ = env.step(pick(list(state["legal_actions"])))
            decisions += 1
        return decisions

    return Loop(play, env.reset()[0]["obs"].size)


def pettingzoo(env_id: str = "classic/leduc_holdem-v4", unwrapped: bool = False) -> Loop:
    """Our own PettingZoo environment runs through this same loop. It resets at once, without retiring the agents."""
    import pettingzoo

    env = pettingzoo.make("aec", env_id)
    env = env.unwrapped if unwrapped else env
    env.reset(seed=0)

    def play() -> int:
        env.reset()
        decisions = 0
        while not env.terminations[agent := env.agent_selection]:
            env.step(pick(env.observe(agent)["action_mask"].nonzero()[0]))
            decisions += 1
        return decisions

    return Loop(play, env.last()[0]["observation"].size)
