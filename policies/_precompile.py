"""Compiles ahead of time what a table of bots will need, so that nobody waits for it in mid-game.

A kernel compiles on its first call, for the types of that call's arguments. So the surest way to compile the right
ones is to make the same calls on a spare game, with the least work that each allows.
"""

import copy
from collections.abc import Iterable
from typing import Any

from ludogym.envs.game import Game
from ludogym.envs.players import choose_in_game
from ludogym.envs.setup import Setup
from ludogym.policies._inference.network import NetworkPolicy
from ludogym.policies._search.rollouts import roll_out
from ludogym.policies._search.search import SearchBot
from ludogym.policies.scripted import ScriptedPolicy

_DEALS_TRIED = 20  # A game may be over before its first decision.


def compile_seats(setup: Setup, policies: Iterable[Any], judge: Any = None, *, history: bool = True) -> None:
    """Compile, or load from the cache, all that a `Game` needs to be played by these bots and shown move by move.

    A user's bot is never called. Once everything is loaded, another call takes a few milliseconds.

    Args:
        setup: The game and its options.
        policies: Loaded policies. Those that are not built in, and None, are skipped.
        judge: The loaded policy that will analyse positions, if any.
        history: Whether games will keep their events, where the rules allow it.
    """
    deals = (Game.deal_traced(setup, seed)[0] for seed in range(_DEALS_TRIED))
    if (game := next((each for each in deals if not each.is_over), None)) is None:
        return
    _use_game(game.clone())
    if history and setup.events:
        _use_history(Game.deal(setup, game.seed, history=True))
    for policy in filter(_is_built_in, policies):
        choose_in_game(_hasty(policy), game)
        if isinstance(policy, NetworkPolicy):
            policy.evaluate(game.observation()[None], game.action_mask()[None])
    if _is_built_in(judge):
        roll_out(judge, game, 0, deals=1)


def _is_built_in(policy: Any) -> bool:
    """A subclass, or a built-in bot whose `act` was replaced, is the user's."""
    is_ours = type(policy) in (ScriptedPolicy, NetworkPolicy, SearchBot)
    return is_ours and not vars(policy).keys() & {"act", "act_on_views", "evaluate"}


def _hasty(policy: Any) -> Any:
    """The policy, or for a search a copy with the smallest budget."""
    if isinstance(policy, SearchBot):
        policy = copy.copy(policy)
        policy.tuning = policy.tuning._replace(simulations=1)
    return policy


def _use_game(game: Game) -> None:
    action = game.legal_actions()[0]
    game.observation()
    game.shares()
    Game.deal(game.setup, game.seed).step(action)
    game.step_traced(action)


def _use_history(game: Game) -> None:
    game.history()
    if game._log:
        game._log.grow(game.states, 0)  # As a longer game will.
