"""The bot `exec:COMMAND`: a program in any language, which is sent each move as a line of JSON."""

import os
import shutil
import threading
import time
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ludogym.envs._bots.language import FailedMoves, Failure
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.players import Context
from ludogym.envs.setup import Setup
from ludogym.policies._adapters._processes import messages
from ludogym.policies._adapters._processes.child import EXIT_SECONDS, Child, ChildFailed, require_posix
from ludogym.policies._adapters._processes.log import Log
from ludogym.policies.base import check_decisions

START_SECONDS = 10.0  # What the first move after a start may take, beyond the limit for a move.
LEAST_START_SECONDS = 3.0  # The same, for a program that is known to start quickly or not at all.
_START_SLACK = 5  # A restart may take this many times as long as the slowest start so far.
_MAX_PROCESSES = 8  # A bot has a process for each setup that it plays, and training can go through many.
_MOVES_AHEAD = 512  # The most moves that are sent before their answers are read.
_MOVES_A_WRITE = 8
_SPARE_BITS = 10  # Without these an id has 53 bits, which every JSON reader keeps exactly.


class Moves(NamedTuple):
    """The decisions of one call, with an entry a row."""

    setup: Setup
    observations: Array
    masks: Array
    seeds: list[int]
    ids: list[int]
    seats: Sequence[int | None]
    guesses: Array | None = None  # For a Python bot that searches: its `Views.guesses`.


class Session:
    """One process of a bot, and what that process has been told."""

    def __init__(self, bot: "ProgramBot", request: dict[str, Any]) -> None:
        self.child = Child(request, bot.log.add_output)
        self.finalizer = weakref.finalize(bot, self.child.close)
        self.moves_sent: dict[int, int] = {}  # For each open id, how many entries of its history were sent.
        self.has_answered = False
        self.wants_guesses = False
        self.write_view = messages.ViewWriter()


class ProgramBot:
    """A bot that passes its decisions to a process. That starts at the first move, and again after any failure.

    A failure raises `FailedMoves`. If it ended the process, the later rows have neither an action nor a failure: they
    have not been answered, and can be asked again. A copy or a pickle starts its own process, and sends it the whole
    history of each game in progress.

    Args:
        words: The program and its arguments. No shell reads them.
        name: What to call the bot.

    Attributes:
        move_seconds: The limit for a move, or None.
        log: What its processes write to standard error.
        thinking_seconds: The time spent waiting for its answers, without the first after each start.
    """

    _always_gets_context = True

    def __init__(self, words: Sequence[str], name: str) -> None:
        require_posix()
        self.words = list(words)
        self.name = name
        self.move_seconds: float | None = None
        self.thinking_seconds = 0.0
        self._folder = os.getcwd()
        self._setup: Setup | None = None
        self._histories: dict[int, list[str]] = {}  # For each open id, the new events of each move, as JSON text.
        self._start_seconds: float | None = None  # The allowance, once a start has shown what it should be.
        self.__setstate__({})

    def check(self, setup: Setup) -> None:
        """Note the table, and refuse a command that names no program. Nothing is run."""
        self._setup = setup
        if self.words and not shutil.which(program := self.words[0]) and not self._is_in_folder(program):
            local = os.path.isfile(program)
            advice = "; give its path, as in ./NAME, and make it executable or name its interpreter" if local else ""
            raise LudogymError(f"cannot load the bot '{printable(self.name)}': no program {shown(program)}{advice}")

    def act(self, observations: Array, masks: Array, seeds: Array, context: Context | None = None) -> Array:
        """Ask the program for a move in each row. Without a context, each row is a new game with no seat."""
        return self._answer(self._moves(observations, masks, seeds, context))

    def end(self, ids: Array, rewards: Array) -> None:
        """Tell the program of the end of those games that its present process has moved in."""
        with self._lock:
            for key, reward in zip((ids >> _SPARE_BITS).tolist(), rewards.tolist(), strict=True):
                self._histories.pop(key, None)
                for session in self._sessions.values():
                    if session.moves_sent.pop(key, None) is not None:
                        session.child.send(messages.end_line(key, reward))

    def start_failure(self, setup: Setup) -> Failure | None:
        """Start the process for this game now. If the bot is then known not to work, say why."""
        try:
            self._session(setup)
        except BaseException as error:
            self._end_session(setup)
            if isinstance(error, ChildFailed):
                return error.failure
            raise
        return None

    def close(self) -> None:
        """End the bot's processes, even while another thread waits for a move. The next move starts a new one."""
        while not self._lock.acquire(timeout=0.05):
            for session in list(self._sessions.values()):
                session.child.abort()
        try:
            for setup in list(self._sessions):
                self._end_session(setup, EXIT_SECONDS)
        finally:
            self._lock.release()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("log", "_lock", "_sessions")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.log = Log(self.name)
        self._lock = threading.RLock()
        self._sessions: dict[Setup, Session] = {}
        self._owner = os.getpid()

    def __repr__(self) -> str:
        return f"<bot {self.name!r} in a process of its own>"

    def _is_in_folder(self, program: str) -> bool:
        """A relative path counts from the folder in which the bot was named, as on a cluster's workers."""
        return os.sep in program and shutil.which(os.path.join(self._folder, program)) is not None

    def _moves(self, observations: Any, masks: Any, seeds: Any, context: Context | None) -> Moves:
        """Check the arguments of a call, and add its events to the games' histories."""
        if (setup := context.setup if context else self._setup) is None:
            raise LudogymError(f"'{printable(self.name)}' has not been told its game: call check(setup) first")
        if self._owner != os.getpid():  # A forked copy must not talk to its parent's processes.
            self.__setstate__({})
        observations, masks, seeds = check_decisions(self.name, observations, masks, seeds, setup)
        if context is None or context.seats is None:
            ids = np.random.default_rng().integers(1, 1 << 53, len(masks)).tolist()
            return Moves(setup, observations, masks, seeds.tolist(), ids, [None] * len(masks))
        ids = (context.ids >> _SPARE_BITS).tolist()
        for key, events in zip(ids, messages.event_texts(context.events), strict=True):
            if events:
                self._histories.setdefault(key, []).append(events)
        return Moves(setup, observations, masks, seeds.tolist(), ids, context.seats.tolist())

    def _answer(self, moves: Moves) -> Array:
        count = len(moves.ids)
        actions = np.full(count, -1)
        failures: dict[int, Failure] = {}
        row = 0
        with self._lock:
            try:
                for row in range(count):
                    if row % _MOVES_AHEAD == 0:
                        session = self._session(moves.setup)
                        self._send(session, moves, range(row, min(row + _MOVES_AHEAD, count)))
                    answer = self._read(self._next_line(session))
                    if row == count - 1 and session.child.is_out_of_step:
                        raise ChildFailed("unreadable", "wrote more lines than one for each move that it had read")
                    if isinstance(answer, Failure):
                        failures[row] = answer
                    elif 0 <= answer < moves.setup.num_actions:
                        actions[row] = answer
                    else:
                        failures[row] = Failure("illegal", f"broke the rules: there is no action {shown(answer)}")
            except ChildFailed as error:
                failures[row] = error.failure
                self._end_session(moves.setup)
            except BaseException:
                self._end_session(moves.setup)
                raise
        if failures:
            raise FailedMoves(actions, failures)
        return actions

    def _session(self, setup: Setup) -> Session:
        if setup not in self._sessions:
            if len(self._sessions) >= _MAX_PROCESSES:
                self._end_session(next(iter(self._sessions)), EXIT_SECONDS)
            self._sessions[setup] = Session(self, {"folder": self._folder, **self._request(setup)})
            self._greet(self._sessions[setup], setup)
        return self._sessions[setup]

    def _end_session(self, setup: Setup, seconds: float = 0.0) -> None:
        if session := self._sessions.pop(setup, None):
            session.finalizer.detach()
            session.child.close(seconds)

    def _send(self, session: Session, moves: Moves, rows: range) -> None:
        """Send the moves a few at a time, so that the program thinks while the later ones are being written."""
        lines = []
        observations = messages.observation_texts(moves.observations[rows.start : rows.stop])
        for row, observation in zip(rows, observations, strict=True):
            key = moves.ids[row]
            history = self._histories.get(key, [])
            events = ",".join(history[session.moves_sent.get(key, 0) :])
            seat = moves.seats[row]
            if seat is not None:
                session.moves_sent[key] = len(history)
            extra = self._extra_fields(session, moves, row)
            lines.append(messages.move_line(key, seat, moves.masks[row], observation, extra, events, moves.seeds[row]))
            if len(lines) == _MOVES_A_WRITE or row == rows[-1]:
                session.child.send("".join(lines))
                lines.clear()

    def _next_line(self, session: Session) -> bytes:
        """Wait for one answer. Its clock starts now, when the answers before it are in and the move has been sent."""
        child = session.child
        started = time.monotonic()
        if session.has_answered:
            try:
                return child.read_line(self.move_seconds)
            finally:
                self.thinking_seconds += time.monotonic() - started
        try:
            limit = self.move_seconds and self.move_seconds + (self._start_seconds or START_SECONDS)
            line = child.read_line(limit)
        except ChildFailed as error:
            if error.failure.kind == "timeout":  # A program that never answers gets the whole allowance only once.
                self._start_seconds = self._start_seconds or LEAST_START_SECONDS
            raise
        needed = _START_SLACK * (time.monotonic() - started)
        self._start_seconds = min(max(self._start_seconds or LEAST_START_SECONDS, needed), START_SECONDS)
        session.has_answered = True
        return line

    # A Python bot in a process of its own differs from any other program in the four methods below.

    def _request(self, setup: Setup) -> dict[str, Any]:
        return {"words": self.words}

    def _greet(self, session: Session, setup: Setup) -> None:
        session.child.send(messages.start_line(setup))

    def _extra_fields(self, session: Session, moves: Moves, row: int) -> str:
        if not moves.setup.spec.decode:
            return ""
        return f'"view":{session.write_view(moves.setup.decode(moves.observations[row], seat=moves.seats[row]))},'

    def _read(self, line: bytes) -> int | Failure:
        return messages.action_in(messages.read_answer(line), line)
