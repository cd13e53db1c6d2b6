"""Monte Carlo estimates of every legal move, from determinized rollouts on the same deals.

Unlike a search, this spends the same budget on every move, so that each estimate has a standard error.
"""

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


def roll_out(policy: Any, game: Game, seed: int, *, deals: int | None = None) -> Rollouts:
    """Estimate every legal move, on as many `deals` as the bot's budget allows unless that is given.

    A search bot rolls out as in its own search. Any other bot plays every seat to the end.
    """
    moves = np.array(game.legal_actions())
    searches = isinstance(policy, SearchBot)
    budget = policy.tuning.simulations if searches else PLAYOUTS
    seeds = spread_seeds(seed, deals or max(budget // len(moves) if len(moves) > 1 else 0, FEWEST_DEALS))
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
    """For each seed, determinize the game, and write the result of one rollout after each move."""
    kit = kits[0]
    seat = truth[0].player + 0
    start = stage(truth[0])
    dealt = 2 * first
    tried = 2 * first + 1
    seen = observations[first]
    mask = masks[first]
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
    setup = game.setup
    count = len(seeds)
    (kernel, guide) = bot.bound(try_moves)
    states = game.clone().states, setup.record.zeros(2 * count), setup.kit
    scratch = np.empty((count, setup.layout.size), np.float32), np.empty((count, setup.num_actions), np.int8)
    results = np.empty((count, len(moves)))
    run_stoppably(kernel, count, DEALS_A_THREAD, guide, bot.tuning.depth, *states, *scratch, seeds, moves, results)
    return results


def _to_the_end(policy: Any, game: Game, moves: Array, seeds: Array) -> tuple[Array, Array]:
    setup = game.setup
    seat = game.current_player or 0
    batch = Batch(setup, len(seeds) * len(moves))
    deals = [game.resample(seed) for seed in seeds.tolist()]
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
