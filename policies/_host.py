"""The process in which a user's Python bot runs. It speaks the programs' protocol for the bot.

The bot is asked for one move at a time, so that each move has its own clock and a crash is charged to the right game.
"""

import atexit
import base64
import faulthandler
import gc
import json
import os
import pickle
import random
import sys
import traceback
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TextIO

import numpy as np

from ludogym.envs._bots.blame import BOT_FAULTS
from ludogym.envs._bots.language import Failure, reads_words
from ludogym.envs._engine.events import COLUMNS
from ludogym.envs.errors import LudogymError
from ludogym.envs.players import Context, Views, has_memory
from ludogym.envs.registry import GAMES, Entry
from ludogym.envs.setup import Setup, load_setup
from ludogym.policies._adapters.row_by_row import actions_or_failure, failure_of
from ludogym.policies.loading import load_policies


def table_setup(entry: dict[str, Any], options: dict[str, Any]) -> Setup:
    """Make the game known and build its setup. The launcher calls this before it forks, so it is done only once."""
    GAMES[entry["name"]] = Entry(**entry)
    return _setup(entry["name"], json.dumps(options))


@lru_cache(maxsize=8)
def _setup(game: str, options: str) -> Setup:
    setup = load_setup(game, json.loads(options))
    gc.freeze()  # A forked process then shares the launcher's memory, instead of copying it at its first collection.
    return setup


def serve(setup: Setup) -> None:
    """Load the bot that the first line names, and answer for it until the input ends."""
    lines, answers = _take_standard_streams()
    sys.argv = [""]
    faulthandler.enable()
    random.seed(0)  # A bot that uses the global generators then plays alike in every run.
    np.random.seed(0)
    for answer in _answers(setup, map(json.loads, lines)):
        print(json.dumps(answer), file=answers, flush=True)
    atexit._run_exitfuncs()
    sys.stdout.flush()


def _take_standard_streams() -> tuple[TextIO, TextIO]:
    """Keep input and output for the protocol. The bot then reads nothing, and whatever it prints goes to its log."""
    streams = os.fdopen(os.dup(0), encoding="utf-8"), os.fdopen(os.dup(1), "w", encoding="utf-8")
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return streams


def _answers(setup: Setup, messages: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    if (start := next(messages, None)) is None:
        return
    try:
        bot = _Bot(start, setup)
    except BOT_FAULTS as error:
        cause = error.__cause__ if isinstance(error, LudogymError) and error.__cause__ else error
        traceback.print_exception(cause)
        kind = "" if isinstance(cause, LudogymError) else f"{type(cause).__name__}: "
        yield {"fault": "error", "reason": f"could not be loaded: {kind}{cause}"}
        return
    yield {"searches": bot.searches}
    for message in messages:
        if message["type"] == "end":
            bot.end(message)
        elif isinstance(answer := bot.move(message), Failure):
            yield {"fault": answer.kind, "reason": answer.reason}
        else:
            yield {"action": answer}


class _Bot:
    """The user's bot, with the protocol's messages turned into the calls that it would get in the referee's process."""

    def __init__(self, start: dict[str, Any], setup: Setup) -> None:
        source = start["spelling"] if "spelling" in start else pickle.loads(base64.b64decode(start["pickle"]))
        (self._policy,) = load_policies([source], setup)
        if reads_words(self._policy):
            raise LudogymError("a language model runs in the referee's process: give it as an object or as openai-api:")
        self.searches = hasattr(self._policy, "act_on_views")
        self._setup = setup
        self._has_memory = has_memory(self._policy) and bool(setup.events)
        self._open_ids: set[int] = set()

    def move(self, message: dict[str, Any]) -> int | Failure:
        setup = self._setup
        observations = np.array([message["observation"]], np.float32)
        masks = np.zeros((1, setup.num_actions), np.bool_)
        masks[0, message["legal"]] = True
        seeds = np.array([message["seed"]], np.int64)
        context = {"context": self._context(message)} if self._has_memory else {}
        try:
            if self.searches:
                guesses = np.frombuffer(bytearray.fromhex(message["guess"]), setup.blank.dtype)
                answer = self._policy.act_on_views(Views([setup], guesses, observations, masks), seeds, **context)
            else:
                answer = self._policy.act(observations, masks, seeds, **context)
        except BOT_FAULTS as error:
            traceback.print_exc()
            return failure_of(error)
        actions = actions_or_failure(answer, 1)
        return actions if isinstance(actions, Failure) else int(actions[0])

    def end(self, message: dict[str, Any]) -> None:
        """The game is over by now, so an exception here is only logged."""
        self._open_ids.discard(message["id"])
        if self._has_memory and callable(end := getattr(self._policy, "end", None)):
            try:
                end(np.array([message["id"]], np.int64), np.array([message["reward"]]))
            except BOT_FAULTS:
                traceback.print_exc()

    def _context(self, message: dict[str, Any]) -> Context:
        first = message["id"] not in self._open_ids
        self._open_ids.add(message["id"])
        events = np.array(message["events"], np.int32).reshape(1, -1, COLUMNS)
        ids = np.array([message["id"]], np.int64)
        return Context(ids, np.array([first]), events, self._setup, seats=np.array([message["seat"]]))
