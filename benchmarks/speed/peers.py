"""Random play in the other libraries. Where one offers several public ways, the fastest counts."""

import itertools
from typing import Any

import numpy as np

from benchmarks.speed.timing import BATCH, Result, pick, rate

SCANNED_STEPS = 32
COUNTED_GAMES = 3000
ROLLOUTS = 100


def open_spiel(seconds: float) -> Result:
    import pyspiel
    from open_spiel.python.observation import make_observation

    game = pyspiel.load_game("crazy_eights")
    observation = make_observation(game)

    def play(observe: Any) -> int:
        state, decisions = game.new_initial_state(), 0
        while (player := state.current_player()) != terminal:
            if player >= 0:
                observe(state, player)
                decisions += 1
            state.apply_action(pick(state.legal_actions()))  # This game's chance outcomes are equally likely too.
        return decisions

    terminal = int(pyspiel.PlayerId.TERMINAL)
    as_list = type(game.new_initial_state()).observation_tensor
    ways = {
        "set_from": rate(lambda: play(observation.set_from), seconds / 2),
        "observation_tensor": rate(lambda: play(as_list), seconds / 2),
    }
    return {"rate": max(ways.values()), "ways": ways, "observation": game.observation_tensor_size()}


def open_spiel_playouts(seconds: float) -> Result:
    import pyspiel

    game = pyspiel.load_game("crazy_eights")
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(game.num_players())]
    decisions = 0
    for seed in range(COUNTED_GAMES):  # Counted beforehand, so that counting is not timed.
        pyspiel.evaluate_bots(state := game.new_initial_state(), bots, seed)
        decisions += sum(move.player >= 0 for move in state.full_history())
    length, seeds = decisions / COUNTED_GAMES, itertools.count()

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

    ways = {"evaluate_bots": rate(with_bots, seconds / 2), "RandomRolloutEvaluator": rate(with_rollouts, seconds / 2)}
    return {"rate": max(ways.values()), "ways": ways, "observation": None}


def pgx(seconds: float) -> Result:
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("leduc_holdem")
    step = jax.vmap(auto_reset(env.step, env.init))

    def move(carry: Any, _: None = None) -> tuple[Any, None]:
        state, key = carry
        key, for_moves, for_deals = jax.random.split(key, 3)
        counts = state.legal_action_mask.cumsum(1)
        places = (jax.random.uniform(for_moves, (BATCH,)) * counts[:, -1]).astype(counts.dtype)
        return (step(state, (counts > places[:, None]).argmax(1), jax.random.split(for_deals, BATCH)), key), None

    def timed(function: Any, steps: int) -> float:
        keys = jax.random.split(jax.random.key(0), BATCH + 1)
        carry, compiled = (jax.jit(jax.vmap(env.init))(keys[1:]), keys[0]), jax.jit(function)

        def loop() -> int:
            nonlocal carry
            for _ in range(SCANNED_STEPS // steps):
                carry, _ = compiled(carry)
            jax.block_until_ready(carry)
            return SCANNED_STEPS * BATCH

        return rate(loop, seconds / 2)

    ways = {
        "a call a step": timed(move, 1),
        "lax.scan": timed(lambda carry: jax.lax.scan(move, carry, length=SCANNED_STEPS), SCANNED_STEPS),
    }
    return {"rate": max(ways.values()), "ways": ways, "observation": int(np.prod(env.observation_shape))}


def rlcard(seconds: float) -> Result:
    import rlcard

    env = rlcard.make("uno", {"seed": 0})

    def loop() -> int:
        (state, _), decisions = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(pick(list(state["legal_actions"])))
            decisions += 1
        return decisions

    return {"rate": rate(loop, seconds), "observation": env.reset()[0]["obs"].size}


def pettingzoo(seconds: float, env_id: str = "classic/leduc_holdem-v4") -> Result:
    """Our own PettingZoo environments run through this same loop."""
    import pettingzoo

    env = pettingzoo.make("aec", env_id)
    env.reset(seed=0)
    size = env.last()[0]["observation"].size

    def loop() -> int:
        env.reset()
        decisions = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(pick(observation["action_mask"].nonzero()[0]))
                decisions += 1
        return decisions

    return {"rate": rate(loop, seconds), "observation": size}
