"""`--deck-steps N`: training alternates 3N steps on the run's own deck with N steps on a new random deck."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ludogym.envs.batch import spread_seeds
from ludogym.envs.errors import LudogymError
from ludogym.envs.players import check_policy
from ludogym.envs.setup import Setup
from ludogym.policies.scripted import scripted_bots
from ludogym.training._settings.plan import Plan

DECK_STREAM = 0xDEC4
TURNS = 4  # Of this many turns of N steps, the last goes to a random deck.


def check_decks(plan: Plan, bots: Sequence[Any]) -> None:
    """Refuse before the first update what a change of deck would break."""
    if not plan.config.deck_steps:
        return
    if not plan.config.lens:
        raise LudogymError("deck_steps needs a lens: a plain network reads one deck's cards", subject="deck_steps")
    if plan.reward:
        raise LudogymError("deck_steps cannot go with reward=, which reads one deck's cards", subject="deck_steps")
    setup = deck_tables(plan, 1)[0]
    try:
        for bot in bots:
            if bot is not None:
                check_policy(bot, setup)
    except LudogymError as error:
        raise LudogymError(f"deck_steps needs bots that play any deck: {error}", subject="deck_steps") from None


def deck_number(plan: Plan, updates: int, workers: int) -> int:
    """Count the changes of deck so far. A deck lasts for whole updates, so that no turn is skipped."""
    config = plan.config
    turn = updates // math.ceil(config.deck_steps / (config.rollout * workers)) if config.deck_steps else 0
    return turn // TURNS + (turn + 1) // TURNS


def deck_tables(plan: Plan, number: int, rank: int = 0) -> list[Setup]:
    """The training tables, with the run's own deck if the number is even."""
    if number % 2 == 0:
        return plan.tables
    if (bots := scripted_bots(plan.game)) is None or bots.random_deck is None:
        raise LudogymError(f"deck_steps needs random decks, and {plan.game} offers none", subject="deck_steps")
    deck = bots.random_deck(np.random.default_rng(spread_seeds(plan.config.seed, 1, DECK_STREAM, number, rank)))
    return replace(plan, options={**plan.options, "deck": deck}).tables
