"""The bot that seats a language model: it writes each decision as a prompt, and reads the reply as a move."""

from __future__ import annotations

import inspect
import math
import os
import secrets
import threading
import traceback
from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from ludogym.envs._bots.blame import BOT_FAULTS, raised
from ludogym.envs._bots.language import FailedMoves, Failure, ServerError
from ludogym.envs._text.prompts import Decision, prompt_again
from ludogym.envs._text.replies import CUT_OFF, Unusable
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.words import count_of
from ludogym.envs.errors import LudogymError, printable, shown, whole_number
from ludogym.envs.game import Game
from ludogym.envs.players import Context, SearchPolicy, Views
from ludogym.envs.setup import Setup
from ludogym.policies._text.keys import without_keys
from ludogym.policies._text.threads import map_concurrently
from ludogym.policies._text.transcript import Transcript

MAX_RETRIES = 100
MAX_CONCURRENCY = 1000
_QUOTED_AT_MOST = 200  # Characters from the end of a reply, in a fault's message.
_rules_of = lru_cache(8)(Setup.rules)


class Reply(NamedTuple):
    """What a server says of a reply beside its text. Ludogym's own client returns this in place of a `str`."""

    text: str
    tokens: Mapping[str, int]  # `prompt_tokens` and `completion_tokens`, where they are known.
    is_cut_off: bool


class _Question(NamedTuple):
    seat_id: int  # This seat in this game.
    decision: Decision
    prompt: str


def from_text(
    ask: Callable[[str], str], retries: int = 1, concurrency: int = 1, transcript: str | os.PathLike[str] | None = None
) -> SearchPolicy:
    """Seat a language model, or any other function from text to text.

    Each prompt stands alone. It has the rules, all that the seat has seen, its view of the table, and its legal moves,
    numbered. A forced move is played without a call.

    Args:
        ask: Takes a prompt and returns the reply. An exception from it counts as the server's failure: it stops a
            match, and costs no bot a game.
        retries: How many more times to ask, with the reason, after an unreadable or illegal reply. If the last one is
            no better, that is the bot's fault.
        concurrency: The most calls of `ask` at one time, each for a different game. Above 1, they come from threads.
        transcript: A file to which every prompt, reply, move and final reward is added, as JSON lines.

    Returns:
        A bot for any game. Its `usage` is a dict that counts its `calls`.
    """
    if not callable(ask):
        raise LudogymError(f"ask must be a function from a prompt to a reply, not {shown(ask)}", subject="ask")
    if inspect.iscoroutinefunction(ask):
        raise LudogymError("ask cannot be async: give a plain function, and set concurrency=", subject="ask")
    name = getattr(ask, "__name__", type(ask).__name__)
    return TextBot(ask, name if name.isidentifier() else "text", retries, concurrency, transcript)


class TextBot:
    """Asks a language model for each move. The arguments are those of `from_text`.

    The table that a prompt shows is read from a `View`, in which the hidden cards are already dealt anew. So it could
    not give them away even if a game's `text` did.
    """

    reads_words = True

    def __init__(
        self,
        ask: Callable[[str], str | Reply],
        name: str,
        retries: Any = 1,
        concurrency: Any = 1,
        transcript: Any = None,
    ) -> None:
        self.name = name
        self.retries = whole_number("retries", retries, 0, MAX_RETRIES)
        self.concurrency = whole_number("concurrency", concurrency, 1, MAX_CONCURRENCY)
        self._ask = ask
        self._transcript = None if transcript is None else Transcript(transcript)
        self._usage = Counter(calls=0)
        self._make_locks()

    @property
    def usage(self) -> dict[str, int]:
        """The calls that were answered so far, and their tokens if the server counts them."""
        with self._usage_lock:
            return dict(self._usage)

    def act_on_views(self, views: Views, seeds: Array, context: Context | None = None) -> Array:
        """Choose a move in each game. A `Game` that keeps no history gives no context, and its prompt tells none."""
        actions = np.full(len(views), -1)
        questions = {}
        for row, setup in enumerate(views.setups):
            decision = Decision(Game._of(setup, views.guesses[[row]]))
            seat_id = int(context.ids[row]) if context else secrets.randbits(63)
            if context is None or context.first[row]:
                self._note("start", seat_id, game=setup.game, options=setup.options, bot=self.name, seat=decision.seat)
            if decision.is_forced:
                actions[row] = decision.actions[0]
                self._note("forced", seat_id, action=decision.actions[0], move=decision.moves[0])
            else:
                history = context.history[row] if context and context.history else []
                questions[row] = _Question(seat_id, decision, decision.prompt(_rules_of(setup), history))
        answers = map_concurrently(self._decide, list(questions.values()), self.concurrency)
        failures = {}
        for row, answer in zip(questions, answers, strict=True):
            if isinstance(answer, Failure):
                failures[row] = answer
            else:
                actions[row] = answer
        if failures:
            raise FailedMoves(actions, failures)
        return actions

    def end(self, ids: Array, rewards: Array) -> None:
        """Note the final rewards. The referee gives NaN for a game that was abandoned."""
        for seat_id, reward in zip(ids.tolist(), rewards.tolist(), strict=True):
            self._note("end", seat_id, reward=None if math.isnan(reward) else reward)

    def __repr__(self) -> str:
        return f"<language model {self.name!r}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copies of an environment share the bot, so that one limit and one count cover all their calls."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_slots": None, "_usage_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state
        self._make_locks()

    def _make_locks(self) -> None:
        self._slots = threading.Semaphore(self.concurrency)  # Several threads may ask one bot, as at the table.
        self._usage_lock = threading.Lock()

    def _decide(self, question: _Question, stopped: threading.Event) -> int | Failure:
        """Ask until a reply gives a legal move, the retries are spent, or the run is stopped."""
        seat_id, decision, prompt = question
        for attempt in range(1, self.retries + 2):
            reply = self._call(prompt)
            found = CUT_OFF if reply.is_cut_off else decision.read(reply.text)
            said = without_keys(reply.text)
            exchange = {"attempt": attempt, "prompt": prompt, "reply": said, **reply.tokens}
            if not isinstance(found, Unusable):
                move = decision.moves[decision.actions.index(found)]
                self._note("call", seat_id, **exchange, action=found, move=move, fault=None, reason=None)
                return found
            self._note("call", seat_id, **exchange, action=None, move=None, fault=found.kind, reason=found.reason)
            last = found
            if stopped.is_set():
                break
            prompt = prompt_again(question.prompt, found)
        ending = f' It ended: "{printable(said.strip()[-_QUOTED_AT_MOST:])}"' if said.strip() else ""
        wanted = "legal" if last.kind == "illegal" else "readable"
        reason = f"gave no {wanted} move in {count_of(attempt, 'attempt')}. As for its last reply, {last.reason}."
        return Failure(last.kind, reason + ending)

    def _call(self, prompt: str) -> Reply:
        with self._slots:
            reply = self._answer_or_error(prompt)
        if isinstance(reply, ServerError):
            raise reply
        with self._usage_lock:
            self._usage.update(reply.tokens, calls=1)
        return reply

    def _answer_or_error(self, prompt: str) -> Reply | ServerError:
        """The error is returned, to be raised outside the handler, where no exception that quotes a key is chained."""
        try:
            answer = self._ask(prompt)
        except ServerError as error:
            return self._server_error(str(error))
        except BOT_FAULTS as error:
            failure = self._server_error(f"it {raised(error)}")
            whole = "".join(traceback.format_exception(error))
            failure.__cause__ = error if without_keys(whole) == whole else None
            return failure
        if isinstance(answer, Reply):
            return answer
        if isinstance(answer, str | None):  # Chat libraries give None for a reply without text.
            return Reply(answer or "", {}, False)
        return self._server_error(f"ask must return the reply as a str, not as {type(answer).__name__}")

    def _server_error(self, cause: str) -> ServerError:
        return ServerError(printable(without_keys(f"the model '{self.name}' could not be asked: {cause}")))

    def _note(self, kind: str, seat_id: int, **fields: Any) -> None:
        if self._transcript:
            self._transcript.add(kind, seat_id, **fields)
