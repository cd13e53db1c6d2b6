"""The lines of the protocol that docs/leagues.md describes: writing the referee's, and reading a program's."""

import itertools
import json
from typing import Any

import numpy as np

from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import shown
from ludogym.envs.setup import Setup
from ludogym.policies._adapters._processes.child import ChildFailed

PROTOCOL = 1
_LONG_VALUE = 300  # Characters of JSON from which it pays to remember a value's text.

compact = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=lambda value: value.tolist()).encode


def start_line(setup: Setup, **extra: Any) -> str:
    fields = {"protocol": PROTOCOL, "game": setup.game, "options": setup.options, "actions": list(setup.actions)}
    return compact({"type": "start", **fields, **extra}) + "\n"


def move_line(key: int, seat: int | None, mask: Array, observation: str, extra: str, events: str, seed: int) -> str:
    """`observation` and `events` are the items of those lists as text. `extra` is further fields, each with a comma."""
    return (
        f'{{"type":"move","id":{key},"seat":{"null" if seat is None else seat},"legal":{mask.nonzero()[0].tolist()},'
        f'"observation":[{observation}],{extra}"events":[{events}],"seed":{seed}}}\n'
    )


def end_line(key: int, reward: float) -> str:
    return compact({"type": "end", "id": key, "reward": reward}) + "\n"


def observation_texts(observations: Array) -> list[str]:
    """Each row's numbers, exactly, between commas. A batch has few distinct values, so each is formatted only once."""
    values = np.unique(observations)
    texts = np.array([repr(value).removesuffix(".0") for value in values.tolist()], object)
    return [",".join(row) for row in texts[values.searchsorted(observations)].tolist()]


def event_texts(events: Array) -> list[str]:
    """Each row's events between commas, without the padding in front of them."""
    happened = events[:, :, 0] != 0
    texts = list(map(str, events[happened].tolist()))
    ends = happened.sum(axis=1).cumsum().tolist()
    return [",".join(texts[start:end]) for start, end in itertools.pairwise([0, *ends])]


class ViewWriter:
    """Writes decoded observations as JSON.

    Most of a view is the same at every move, such as what each card shows. The long values of the first view are
    therefore kept with their text, which is used again whenever the value is equal.
    """

    def __init__(self) -> None:
        self._kept: list[tuple[str, Any, str]] | None = None

    def __call__(self, view: dict[str, Any]) -> str:
        if self._kept is None:
            fields = ((key, value, compact({key: value})[1:-1]) for key, value in view.items())
            self._kept = [field for field in fields if len(field[2]) > _LONG_VALUE]
        rest = dict(view)
        parts = []
        for key, value, text in self._kept:
            if type(value) in (dict, list) and rest.get(key) == value:
                del rest[key]
                parts.append(text)
        return "{" + ",".join(filter(None, [compact(rest)[1:-1], *parts])) + "}"


def read_answer(line: bytes) -> dict[str, Any]:
    """The JSON object on a program's line."""
    try:
        answer = json.loads(line)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        raise _unreadable(line)
    return answer


def action_in(answer: dict[str, Any], line: bytes) -> int:
    """The answer's action, not yet known to be legal. Some languages have only floats, so 3.0 counts as 3."""
    action = answer.get("action")
    if type(action) is int or (type(action) is float and action.is_integer()):
        return int(action)
    raise _unreadable(line)


def _unreadable(line: bytes) -> ChildFailed:
    said = shown(line.decode(errors="replace"))
    return ChildFailed("unreadable", f'answered {said}, not {{"action": N}}; other output belongs on standard error')
