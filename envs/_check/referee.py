"""Plays a game by calling one rule at a time from Python, and holds each call to the contract in `GameSpec`.

The engine runs many rules in one compiled call, so it could not say which of them went wrong.
"""

import math
import re
import signal
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NoReturn

import numba
import numpy as np

from ludogym.envs._check.trail import Line, Trail
from ludogym.envs._engine.engine import resample, reseed
from ludogym.envs.authoring.contract import act, legal, observe, payoff, proceed, reveal, witness
from ludogym.envs.authoring.record import Array, copy_records
from ludogym.envs.authoring.table import NO_EVENT, Status
from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.game import Game
from ludogym.envs.setup import Setup

MOST_PROCEEDS = 10_000  # Calls of `proceed` in a row, after which the game counts as stuck.
RULE_SECONDS = 2  # The processor time that one call of a compiled rule may take.
PYTHON_SECONDS = 20  # The same for the game's Python functions, which may have to import something first.
_MARGIN = 64  # Entries on both sides of an observation. They show a write that the bounds checks do not cover.


class Fault(Exception):
    """The game broke its contract. The trail says where, and the message says how."""


@dataclass
class Playing:
    """A state record, and the line of play that led to it."""

    states: Array
    line: Line

    def copy(self) -> "Playing":
        return Playing(copy_records(self.states), self.line.copy())

    def __getitem__(self, name: str) -> Any:
        return self.states[name][0]


def call_proceed(states: Array, kits: Array, number: int, out: Array) -> None:
    proceed(states[0], kits[0])


def call_legal(states: Array, kits: Array, number: int, out: Array) -> None:
    legal(states[0], kits[0])


def call_act(states: Array, kits: Array, action: int, out: Array) -> None:
    act(states[0], kits[0], action)


def call_observe(states: Array, kits: Array, seat: int, out: Array) -> None:
    observe(states[0], kits[0], seat, out)


def call_reveal(states: Array, kits: Array, seat: int, out: Array) -> None:
    reveal(states[0], kits[0], seat, out)


def call_redeal(states: Array, kits: Array, seed: int, out: Array) -> None:
    resample(states[0], kits[0], seed)


def call_payoff(states: Array, kits: Array, seat: int, out: Array) -> float:
    return float(payoff(states[0], seat))


def call_witness(states: Array, kits: Array, seat: int, out: Array) -> None:
    out[0], out[1], out[2], out[3], out[4] = witness(states[0], kits[0], seat)


def call_reseed(states: Array, seed: Any) -> None:
    reseed(states[0], seed)


# All take the same types, so that each can be compiled before there is a position to call it on.
_CALLS: dict[str, Callable[..., Any]] = {
    "proceed": call_proceed,
    "legal": call_legal,
    "act": call_act,
    "observe": call_observe,
    "reveal": call_reveal,
    "redeal": call_redeal,
    "payoff": call_payoff,
    "witness": call_witness,
}
_NOTHING = np.empty(0, np.float32)


class Referee:
    """Calls the rules of one setup. Every method raises `Fault` at the first breach of the contract."""

    def __init__(self, setup: Setup, trail: Trail, table: int) -> None:
        self.setup = setup
        self._trail = trail
        self._table = table
        self._kit = setup.kit.tobytes()
        self._bounds = setup.layout.bounds(setup.layout.state_size)
        self._ranges = {
            name: (int(spec.low), np.inf if spec.high is None else int(spec.high))
            for name, spec in setup.record.fields().items()
            if spec.saved
        }
        self._kernels = {rule: self._compile(rule) for rule in _CALLS if rule != "witness" or setup.events}

    def fail(self, rule: str, line: Line, problem: str) -> NoReturn:
        self._trail.mark(rule, self._table, line)
        raise Fault(problem)

    def guarded(self, rule: str, line: Line, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a part of the game. If it takes too long the timer's signal ends the process, as a crash would."""
        self._trail.mark(rule, self._table, line)
        signal.setitimer(signal.ITIMER_VIRTUAL, RULE_SECONDS if rule in _CALLS else PYTHON_SECONDS)
        try:
            return function(*arguments)
        except Exception as error:
            if rule in _CALLS and isinstance(error, IndexError):
                raise Fault("uses an index that is out of range") from None
            if isinstance(error, LudogymError):
                raise Fault(f"refuses a position that the rules reach: {error}") from None
            frame = traceback.extract_tb(error.__traceback__)[-1]
            raise Fault(f"raises {type(error).__name__}: {error} ({frame.filename}, line {frame.lineno})") from None
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def words(self, name: str, playing: Playing, argument: int | None) -> str:
        """What the game's `text`, `narrate` or `describe` says."""
        function = getattr(self.setup.spec, name)
        words = self.guarded(name, playing.line, function, self.setup, self.game(playing).state, argument)
        if not isinstance(words, str):
            raise Fault(f"returns {shown(words)}, which is not text")
        return words

    def game(self, playing: Playing) -> Game:
        """The position as users' code sees it. It shares the record."""
        return Game._of(self.setup, playing.states)

    def blank(self, seed: int) -> Playing:
        """The table before the deal."""
        states = copy_records(self.setup.blank)
        self.setup.kernels.bound(call_reseed)(states, np.uint64(seed))
        return Playing(states, Line(seed))

    def advance(self, playing: Playing, action: int | None, on_event: Callable[[Playing], None]) -> None:
        """Play the action, or deal if it is None, and proceed to the next decision or the end."""
        states = playing.states
        calls: list[tuple[str, Array]] = []  # Each rule that is called, and the record as it was before.
        rule = "proceed"
        if action is not None:
            rule = "act"
            playing.line.moves.append(action)
            playing["decisions"][playing["player"]] += 1
            states["status"] = Status.PROCEEDING
        while playing["status"] == Status.PROCEEDING:
            if len(calls) > MOST_PROCEEDS:
                raise Fault(f"was called {MOST_PROCEEDS:,} times in a row, and never called `ask` or `finish`")
            states["event"] = NO_EVENT
            calls.append((rule, copy_records(states)))
            self._call(rule, playing, action or 0)
            self._check_table(playing)
            if playing["event"] != NO_EVENT:
                on_event(playing)
            rule = "proceed"
        self._check_ranges(playing, calls)
        self._list_legal(playing)

    def resampled(self, playing: Playing, seed: int) -> Playing:
        """A twin of the position: the same to the acting seat, with everything else dealt anew."""
        twin = playing.copy()
        twin.line.resampled_after = len(twin.line.moves)
        twin.line.resample_seed = seed
        self._call("redeal", twin, seed)
        self._check_ranges(twin, [("redeal", playing.states)])
        if (twin["status"], twin["player"]) != (playing["status"], playing["player"]):
            raise Fault("changes whose turn it is")
        self._list_legal(twin)
        return twin

    def observation(self, playing: Playing, seat: int) -> Array:
        return self._written("observe", playing, seat, self.setup.layout.size)

    def secrets(self, playing: Playing) -> Array:
        """The secret sections, from the acting seat's point of view."""
        layout = self.setup.layout
        values = self._written("reveal", playing, int(playing["player"]), layout.state_size)
        if (written := np.flatnonzero(values[: layout.size])).size:
            raise Fault(f"writes to the section `{self.section(written[0])}`, which is not secret")
        return values[layout.size :]

    def witnessed(self, playing: Playing, seat: int) -> tuple[int, ...]:
        """The event just told, as that seat sees it."""
        event = np.zeros(5, np.float32)
        self._query("witness", playing, seat, event)
        numbers = tuple(map(int, event))
        if not 0 <= numbers[0] <= len(self.setup.spec.events):
            raise Fault(f"returns the event type {numbers[0]}, which `events` does not name")
        if not all(-128 <= number <= 127 for number in numbers):
            raise Fault(f"returns {numbers}, but an event's numbers are from -128 to 127")
        return numbers

    def check_payoffs(self, playing: Playing) -> None:
        for seat in range(self.setup.num_players):
            if not math.isfinite(value := self._query("payoff", playing, seat)):
                raise Fault(f"gives seat {seat} {value}{' after a forfeit' if playing['forfeited'] else ''}")

    def section(self, index: int) -> str:
        """The name of the section that holds this entry of an observation."""
        return next(name for name, part in self.setup.layout.slices.items() if index < part.stop)

    def _compile(self, rule: str) -> Callable[..., Any]:
        self._trail.mark(rule, self._table, Line(0))
        kernel: Any = self.setup.kernels.bound(_CALLS[rule])
        try:
            kernel.compile(tuple(map(numba.typeof, (self.setup.blank, self.setup.kit, 0, _NOTHING))))
        except Exception as error:
            raise Fault(f"does not compile: {_compile_problem(error, rule)}") from None
        return kernel

    def _call(self, rule: str, playing: Playing, number: int = 0, out: Array = _NOTHING) -> Any:
        result = self.guarded(rule, playing.line, self._kernels[rule], playing.states, self.setup.kit, number, out)
        if self.setup.kit.tobytes() != self._kit:
            raise Fault("changes the kit, which all the games of a batch share")
        return result

    def _query(self, rule: str, playing: Playing, number: int = 0, out: Array = _NOTHING) -> Any:
        """Call a rule that may only read the state. `legal` may also write the legal actions."""
        before = copy_records(playing.states)
        result = self._call(rule, playing, number, out)
        if rule == "legal":
            before["legal"] = playing.states["legal"]
        if changed := changed_fields(before, playing.states):
            raise Fault(f"changes the state's {changed}, and may only read it")
        return result

    def _written(self, rule: str, playing: Playing, seat: int, size: int) -> Array:
        padded = np.zeros(size + 2 * _MARGIN, np.float32)
        values = padded[_MARGIN:-_MARGIN]
        self._query(rule, playing, seat, values)
        if padded[:_MARGIN].any() or padded[-_MARGIN:].any():
            raise Fault("writes outside `out`")
        low, high = (bound[:size] for bound in self._bounds)
        wrong = ~((low <= values) & (values <= high))
        if rule == "reveal":
            wrong[: self.setup.layout.size] = False
        if wrong.any():
            index = int(wrong.argmax())
            declared = f"which is declared from {low[index]:g} to {high[index]:g}"
            raise Fault(f"writes {values[index]:g} for seat {seat} in the section `{self.section(index)}`, {declared}")
        return values

    def _check_table(self, playing: Playing) -> None:
        """Check what `ask`, `finish` and `tell` were given."""
        status = int(playing["status"])
        winners = int(playing["winners"])
        event = int(playing["event"])
        seats = self.setup.num_players
        sides = len(self.setup.sides)
        if status == Status.ASKING and not 0 <= playing["player"] < seats:
            raise Fault(f"asks seat {playing['player']}, and the seats are 0 to {seats - 1}")
        if status == Status.OVER and not winners:
            raise Fault("finishes with no winner. `finish` takes one bit for each winning side, such as `1 << side`")
        if status == Status.OVER and not 0 < winners < 1 << sides:
            raise Fault(f"finishes with the winners {winners:#b}, one bit a side, and there are {sides} sides")
        if event < 0:
            raise Fault(f"tells an event of type {event}, and types begin at 1")

    def _check_ranges(self, playing: Playing, calls: list[tuple[str, Array]]) -> None:
        """Declared ranges hold at decisions and at the end. The last rule that changed a field is to blame."""
        for name, (low, high) in self._ranges.items():
            values = playing.states[name]
            if low <= values.min() and values.max() <= high:
                continue
            rule = next((rule for rule, before in reversed(calls) if (before[name] != values).any()), "configure")
            value = values.min() if values.min() < low else values.max()
            self.fail(rule, playing.line, f"leaves {value} in the field `{name}`, declared from {low} to {high}")

    def _list_legal(self, playing: Playing) -> None:
        playing.states["legal"] = 0
        if playing["status"] != Status.ASKING:
            return
        self._query("legal", playing)
        actions = self.game(playing).legal_actions()
        if not actions:
            raise Fault(f"allows seat {playing['player']} no action")
        if actions[-1] >= self.setup.num_actions:
            raise Fault(f"allows action {actions[-1]}, and the actions are 0 to {self.setup.num_actions - 1}")


def changed_fields(before: Array, after: Array, ignoring: tuple[str, ...] = ()) -> str:
    """The fields in which two state records differ, listed for a message; empty if there are none."""
    if before.tobytes() == after.tobytes():
        return ""
    names = (name for name in before.dtype.names or () if name not in ignoring)
    return ", ".join(f"`{name}`" for name in names if before[name].tobytes() != after[name].tobytes())


def _compile_problem(error: Exception, rule: str) -> str:
    """The cause and the place, out of numba's report, which repeats them at every level of calls."""
    report = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    places = re.findall(r'File "([^"]+)", line (\d+)', report)
    own = [f" ({file}, line {line})" for file, line in places if not re.search(r"\bnumba\b|_check|_engine", file)]
    place = own[0] if own else ""
    if plain := re.search(r"Untyped global name '(\w+)'.*<class 'function'>", report):
        return f"{'it' if plain[1] == rule else f'`{plain[1]}`'} lacks the decorator @rule{place}"
    if re.search(r"NRT|Only accept returning of array", report):
        return f"it allocates an array, a list or a string, which a rule may not. Use a field of the state{place}"
    causes = [line.strip() for line in report.splitlines() if line.strip()]
    inner = [after for line, after in pairwise(causes) if "Failed in nopython mode" in line]
    cause = next((line for line in reversed(inner) if "Failed in" not in line), causes[0] if causes else repr(error))
    return f"{cause}{place}"
