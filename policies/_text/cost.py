"""Saying how many calls to a server a run will make, before it makes any."""

import sys
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from ludogym.envs.authoring.words import listing
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.errors import LudogymError, printable
from ludogym.envs.setup import Setup
from ludogym.policies._forms import OPENAI_PREFIX, labelled

_SAMPLE_GAMES = 64


def announce_calls(
    bots: Iterable[Any],
    setup: Setup,
    games: float = 1,
    *,
    steps: float | None = None,
    default: str | None = None,
    each: str | None = None,
) -> None:
    """Say on standard error about how many calls the bots will make to a server. If none would call one, do nothing.

    Args:
        bots: Bots in any form, loaded or not, with an entry for each seat that a bot takes.
        setup: The game that they will play.
        games: How many games each entry plays.
        steps: In place of `games`: how many decisions a learner in one seat is to make against them.
        default: The name of the argument that sets the length of the run, if the user left it out. A run that calls
            a server is then refused.
        each: For a run with no fixed length, what the estimate is for, such as "game".
    """
    seats = Counter(filter(None, map(_server_bot_name, bots)))
    if not seats:
        return
    decisions, choices = _decisions_of_one_seat(setup)
    if steps is not None:
        games = steps / decisions
    calls = float(f"{max(games * choices * seats.total(), 1):.2g}")
    names = printable(listing(list(seats)))
    if default is not None:
        raise LudogymError(
            f"with the default number of {default}, {names} would make about {calls:,.0f} calls to a server. "
            f"Choose the number yourself, with --{default.replace('_', '-')} ({default}= in Python)",
            subject=default,
        )
    unit = f" in each {each}" if each else ""
    notice = f"{names} will make about {calls:,.0f} calls to a server{unit}, plus any retries."
    print(notice, file=sys.stderr, flush=True)


def calls_server(bot: Any) -> bool:
    """Whether this bot, in any form, is an `openai-api:` model."""
    return _server_bot_name(bot) is not None


def _server_bot_name(spec: Any) -> str | None:
    """The name of a bot that calls a server, or None for any other bot."""
    label, bot = labelled(spec)
    name = bot if isinstance(bot, str) else getattr(bot, "name", None)
    return label or name if isinstance(name, str) and name.startswith(OPENAI_PREFIX) else None


def _decisions_of_one_seat(setup: Setup) -> tuple[float, float]:
    """How many decisions a seat makes in a game of random moves: in all, and with more than one legal move."""
    batch = Batch(setup, _SAMPLE_GAMES)
    batch.deal(spread_seeds(0, _SAMPLE_GAMES))
    rng = np.random.default_rng(0)
    decisions = choices = 0
    while len(live := np.flatnonzero(~batch.over())):
        masks = batch.masks()[live]
        decisions += len(live)
        choices += int(np.count_nonzero(masks.sum(axis=1) > 1))
        batch.play((masks * (1 + rng.random(masks.shape))).argmax(axis=1), live)
    seats = _SAMPLE_GAMES * setup.num_players
    return decisions / seats, choices / seats
