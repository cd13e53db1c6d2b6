"""The referee of one batch of games: it asks the bots for their moves, and deals with their faults.

What a fault costs is the plan's `on_fault`. A bot that keeps failing is *retired*: it is not asked again at that table.
Faults are judged in the order of the batch's rows, so a bot is retired at the same move in this process or in another.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ludogym.arena._records.records import Forfeit
from ludogym.arena._stats.conduct import Conduct
from ludogym.envs._bots.blame import blame
from ludogym.envs._bots.language import FailedMoves, Failure, reads_words, usage_of
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch
from ludogym.envs.errors import IllegalActionError, PolicyError, printable
from ludogym.envs.players import choose
from ludogym.policies._adapters._processes.log import Log, LogStream
from ludogym.policies._adapters.program import ProgramBot
from ludogym.policies._adapters.row_by_row import MAX_REASON, RowByRow
from ludogym.policies.base import BuiltInPolicy
from ludogym.policies.scripted import ScriptedPolicy

OnFault: TypeAlias = Literal["stop", "forfeit", "random"]

FORFEIT = -1  # In place of an action.
MAX_FAULTS = 10  # This many moves or games in a row with a fault retire a bot,
MAX_TIMEOUTS = 3  # and so do this many timeouts with no sound move between them.
_MAX_NOTES = 5  # How many of a bot's faults in one batch are described in its log.


class Retirement(NamedTuple):
    """Why a bot is no longer asked."""

    failure: Failure  # Its last fault.
    forfeits: bool  # Whether it loses its remaining games. Otherwise random moves are made for it.


class Contestant:
    """One bot at the table, with what the referee has noted about it in this batch.

    Args:
        policy: The loaded bot.
        name: What reports call it.
        on_fault: What a fault costs.
        retirement: Why it is not to be asked at all, if so.
        captures_prints: Whether what a bot in this process prints goes to its log.
    """

    def __init__(
        self, policy: Any, name: str, on_fault: OnFault, retirement: Retirement | None, captures_prints: bool = False
    ) -> None:
        self.name = name
        self.retirement = retirement
        self.conduct = Conduct()
        self.log = policy.log if isinstance(policy, ProgramBot) else Log(name)
        self.log.keep()
        self.faults_in_a_row = 0
        self.timeouts_in_a_row = 0
        self.notes = 0
        self._is_language_model = reads_words(policy)
        # A language model's unreadable replies are what is being measured, and its cost was announced.
        self.can_retire = not self._is_language_model
        is_python = is_users_python(policy)
        self._captures_prints = captures_prints and is_python
        is_guarded = is_python and on_fault != "stop" and not self._is_language_model
        self.policy: Any = RowByRow(policy, self.log.add_note) if is_guarded else policy

    def choose(self, batch: Batch, rows: Array) -> Array:
        """Ask the bot, and add the time and the calls that it took to its conduct."""
        usage = usage_of(self.policy) if self._is_language_model else None
        started = self._clock()
        try:
            if not self._captures_prints:
                return choose(self.policy, batch, rows, self.name)
            with redirect_stdout(stream := LogStream(self.log)), redirect_stderr(stream):  # type: ignore[type-var]
                return choose(self.policy, batch, rows, self.name)
        finally:
            self.conduct.seconds += self._clock() - started
            if usage is not None:
                for name, total in usage_of(self.policy).items():
                    self.conduct.usage[name] += total - usage.get(name, 0)

    def _clock(self) -> float:
        """A program keeps its own time, which leaves out its starts and the writing of its messages."""
        return self.policy.thinking_seconds if isinstance(self.policy, ProgramBot) else time.perf_counter()


def is_users_python(policy: Any) -> bool:
    """Whether code other than Ludogym's may run in this process when the bot moves."""
    is_built_in = isinstance(policy, BuiltInPolicy) and type(policy).__module__.startswith("ludogym.")
    return not (policy is None or is_built_in or isinstance(policy, ProgramBot))


class Referee:
    """Plays the turns of one batch.

    Args:
        contestants: The bots at the table, by their places in the plan.
        on_fault: What a fault costs.

    Attributes:
        forfeits: For each row whose game was forfeited, by which seat and why.
    """

    def __init__(self, contestants: Mapping[int, Contestant], on_fault: OnFault) -> None:
        self.contestants = contestants
        self.forfeits: dict[int, Forfeit] = {}
        self._on_fault = on_fault
        self._losers: dict[int, Contestant] = {}
        # A seat can forfeit only when it is asked. If one is bound to, the moves before that are a formality.
        self._is_walkover = any(each.retirement and each.retirement.forfeits for each in contestants.values())

    def take_turn(self, bot: Contestant, batch: Batch, rows: Array, _: str | None = None) -> Array:
        """Make the bot's move in each of these games, and return the actions, with FORFEIT for a forfeit."""
        try:
            if self._on_fault == "stop":
                return self._play_strictly(bot, batch, rows)
            if self._is_walkover and not (bot.retirement and bot.retirement.forfeits):
                actions = _random_moves(batch, rows)
            else:
                actions = self._judged_moves(bot, batch, rows)
            batch.play(actions, rows, forfeit=True)
            return actions
        except (PolicyError, KeyboardInterrupt) as error:
            vars(error)["bot"] = bot.name  # So that the report can say whose turn it was.
            raise

    def review_batch(self, games: int) -> None:
        """Retire a bot that forfeited all of the batch's last games, even if it made sound moves in between."""
        losers = {self._losers.get(row) for row in range(games - MAX_FAULTS, games)}
        if len(losers) == 1 and (bot := losers.pop()) and not bot.retirement and bot.can_retire:
            _, kind, reason = self.forfeits[games - 1]
            self._retire(bot, Failure(kind, reason), f"{MAX_FAULTS} forfeits")

    def _play_strictly(self, bot: Contestant, batch: Batch, rows: Array) -> Array:
        """Any fault raises `PolicyError`, and no game changes."""
        bot.conduct.moves += len(rows)
        try:
            actions = bot.choose(batch, rows)
        except PolicyError as error:
            if isinstance(cause := error.__cause__, FailedMoves):
                bot.conduct.faults[cause.failures[min(cause.failures)].kind] += 1
            else:
                bot.conduct.faults["error" if cause else "unreadable"] += 1
            raise
        try:
            batch.play(actions, rows)
        except IllegalActionError:
            bot.conduct.faults["illegal"] += 1
            place = batch.first_illegal(actions, rows) or 0
            reason = _illegal(batch, rows[place], actions[place])
            raise blame(bot.policy, bot.name, reason, batch.game(rows[place])) from None
        return actions

    def _judged_moves(self, bot: Contestant, batch: Batch, rows: Array) -> Array:
        """The bot's legal moves, with what `on_fault` prescribes in place of the others."""
        actions = np.full(len(rows), FORFEIT)
        failures: dict[int, Failure] = {}
        done = 0
        while done < len(rows) and not bot.retirement:  # A program that dies leaves the later rows unanswered.
            answers, faults = _answers(bot, batch, rows[done:])
            if not faults:
                bot.faults_in_a_row = bot.timeouts_in_a_row = 0
            else:
                answers = answers[: self._count_faults(bot, batch, rows[done:], len(answers), faults)]
                failures |= {done + place: fault for place, fault in faults.items() if place < len(answers)}
            actions[done : done + len(answers)] = answers
            bot.conduct.moves += len(answers)
            done += len(answers)
        if bot.retirement:
            kind, reason = bot.retirement.failure
            failures |= dict.fromkeys(range(done, len(rows)), Failure(kind, f"is retired, since it {reason}"))
            bot.conduct.first_fault = bot.conduct.first_fault or reason
        bot.conduct.faults.update(failure.kind for failure in failures.values())
        if self._on_fault == "forfeit" or (bot.retirement and bot.retirement.forfeits):
            for place, (kind, reason) in failures.items():
                row = int(rows[place])
                actions[place] = FORFEIT
                self.forfeits[row] = Forfeit(int(batch.players(row)), kind, printable(reason)[:MAX_REASON])
                self._losers[row] = bot
        elif failures:
            actions[list(failures)] = _random_moves(batch, rows[list(failures)])
        return actions

    def _count_faults(self, bot: Contestant, batch: Batch, rows: Array, count: int, faults: dict[int, Failure]) -> int:
        """Go through the first `count` rows in order. Returns how many of them stand, which is fewer if it retires."""
        for place in range(count):
            if not (failure := faults.get(place)):
                bot.faults_in_a_row = bot.timeouts_in_a_row = 0
                continue
            bot.faults_in_a_row += 1
            bot.timeouts_in_a_row += failure.kind == "timeout"
            bot.conduct.first_fault = bot.conduct.first_fault or printable(failure.reason)[:MAX_REASON]
            if bot.notes < _MAX_NOTES:
                bot.notes += 1
                bot.log.add_note(_described(failure, batch, rows[place]))
            if bot.can_retire and (bot.faults_in_a_row >= MAX_FAULTS or bot.timeouts_in_a_row >= MAX_TIMEOUTS):
                self._retire(bot, failure, f"{bot.faults_in_a_row} faults")
                return place + 1
        return count

    def _retire(self, bot: Contestant, failure: Failure, streak: str) -> None:
        bot.retirement = Retirement(failure, forfeits=self._on_fault == "forfeit")
        bot.conduct.retired = 1
        bot.log.add_note(f"Retired after {streak} in a row.")


def _answers(bot: Contestant, batch: Batch, rows: Array) -> tuple[Array, dict[int, Failure]]:
    """The bot's actions in as many of the first rows as it answered, and its faults by their places among those."""
    faults: dict[int, Failure] = {}
    try:
        actions = bot.choose(batch, rows)
    except PolicyError as error:
        if not isinstance(cause := error.__cause__, FailedMoves):
            raise
        faults = dict(cause.failures)
        unanswered = (place for place in np.flatnonzero(cause.actions < 0).tolist() if place not in faults)
        actions = cause.actions[: next(unanswered, None)]
    start = 0
    while (found := batch.first_illegal(actions[start:], rows[start : len(actions)])) is not None:
        place = start + found
        if place not in faults:
            faults[place] = Failure("illegal", _illegal(batch, rows[place], actions[place]))
        start = place + 1
    return actions, faults


def _illegal(batch: Batch, row: int, action: int) -> str:
    return f"broke the rules: {batch.game(row).refusal(int(action))}"


def _random_moves(batch: Batch, rows: Array) -> Array:
    return choose(ScriptedPolicy("random", batch.setup), batch, rows)


def _described(failure: Failure, batch: Batch, row: int) -> str:
    """A fault for the bot's log. Its owner will read that, so it holds only what the seat may know."""
    game = batch.game(row)
    seat = int(batch.players(row))
    legal = ", ".join(f"{action} ({game.describe(action)})" for action in game.legal_actions())
    return (
        f"Fault ({failure.kind}): it {failure.reason[:MAX_REASON]}\n"
        f"It was asked to move for seat {seat}, among the legal actions {legal}:\n{game.text(seat)}"
    )
