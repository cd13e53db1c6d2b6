"""What each legal move leads to, on the same imagined deals. Unlike a search, this spends as much on every move."""

from typing import Any, NamedTuple

import numpy as np

from ludogym.envs._engine.engine import step
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import derive
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.game import Game
from ludogym.envs.players import close_games, play_to_the_end, prepare
from ludogym.policies._search.search import SearchBot, determinize, play_on, stage
from ludogym.policies._search.stopping import run_stoppably
from ludogym.policies.scripted import ScriptedPolicy, scripted_bots

PLAYOUTS = 4000  # For a position, with a bot that has no budget of its own.
FEWEST_DEALS = 32  # With fewer, their spread says little. A forced move gets no more.
DEALS_A_CALL = 4096
DEALS_A_THREAD = 32


class Rollouts(NamedTuple):
    """The acting seat's results: a row for each deal, and a column for each legal move."""

    shares: Array
    payoffs: Array | None  # In a game that has its own.


def roll_out(policy: Any, game: Game, seed: int) -> Rollouts:
    """A search bot plays on as in its own simulations. Any other bot plays every seat to the end."""
    moves, searches = np.array(game.legal_actions()), isinstance(policy, SearchBot)
    budget = policy.tuning.simulations if searches else PLAYOUTS
    seeds = spread_seeds(seed, max(budget // len(moves) if len(moves) > 1 else 0, FEWEST_DEALS))
    parts = np.array_split(seeds, -(-len(seeds) // DEALS_A_CALL))
    if searches and game.setup.spec.payoff is None:
        return Rollouts(np.vstack([_by_search(policy, game, moves, part) for part in parts]), None)
    if searches:  # A network's value is a payoff, and says nothing of the chance of winning.
        policy = policy.guide or ScriptedPolicy("expert" if scripted_bots(game.setup.game) else "random", game.setup)
    shares, payoffs = map(np.vstack, zip(*(_to_the_end(policy, game, moves, part) for part in parts), strict=True))
    return Rollouts(shares, None if game.setup.spec.payoff is None else payoffs)


def try_moves(
    first: int,
    last: int,
    guide: Any,
    depth: int,
    truth: Array,
    work: Array,
    kits: Array,
    observations: Array,
    masks: Array,
    seeds: Array,
    moves: Array,
    results: Array,
    stop: Array,
) -> None:
    kit, seat, start = kits[0], truth[0].player + 0, stage(truth[0])
    dealt, tried, seen, mask = 2 * first, 2 * first + 1, observations[first], masks[first]
    for deal in range(first, last):
        if stop[0]:
            return
        work[dealt] = truth[0]
        determinize(work[dealt], kit, derive(seeds[deal], 0))
        for index, move in enumerate(moves):
            work[tried] = work[dealt]
            step(work[tried], kit, move)
            results[deal, index] = play_on(guide, work[tried], kit, seat, start, seen, mask, depth)


def _by_search(bot: SearchBot, game: Game, moves: Array, seeds: Array) -> Array:
    setup, count, (kernel, guide) = game.setup, len(seeds), bot.bound(try_moves)
    states = game.clone().states, setup.record.zeros(2 * count), setup.kit
    scratch = np.empty((count, setup.layout.size), np.float32), np.empty((count, setup.num_actions), np.int8)
    results = np.empty((count, len(moves)))
    run_stoppably(kernel, count, DEALS_A_THREAD, guide, bot.tuning.depth, *states, *scratch, seeds, moves, results)
    return results


def _to_the_end(policy: Any, game: Game, moves: Array, seeds: Array) -> tuple[Array, Array]:
    setup, seat = game.setup, game.current_player or 0
    batch, deals = Batch(setup, len(seeds) * len(moves)), [game.resample(seed) for seed in seeds.tolist()]
    prepare(batch, [policy])
    batch.load([deal for deal in deals for _ in moves], seeds=~seeds.repeat(len(moves)))
    batch.play(np.tile(moves, len(seeds)))
    try:
        for _ in play_to_the_end([policy], batch, np.zeros((batch.size, setup.num_players), np.int64)):
            pass
    finally:
        close_games(batch)
    shares, rewards = batch.score()
    return shares[:, setup.seat_sides[seat]].reshape(-1, len(moves)), rewards[:, seat].reshape(-1, len(moves))
