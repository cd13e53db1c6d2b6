"""The referee's stand-in for a Python bot that runs in a process of its own. `HOST` is the other end."""

import base64
import dataclasses
import os
import sys
from typing import Any

from ludogym.envs._bots.language import Failure
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, printable
from ludogym.envs.players import Context, Views
from ludogym.envs.registry import find_game
from ludogym.envs.setup import Setup
from ludogym.policies._adapters._processes import messages
from ludogym.policies._adapters._processes.child import ChildFailed
from ludogym.policies._adapters.program import Moves, ProgramBot, Session
from ludogym.policies._adapters.row_by_row import FAULT_KINDS, MAX_REASON

HOST = "ludogym.policies._host"  # The module that the bot's process runs.
LOAD_SECONDS = 30.0  # Under a clock, the time for importing the bot's file and making the bot.


class HostedBot(ProgramBot):
    """A Python bot or model that is loaded only in another process, and asked through the programs' protocol.

    Args:
        bot: Its spelling, such as a file's path; or a pickle of it, from which each process makes a copy.
        name: What to call it.
    """

    def __init__(self, bot: str | bytes, name: str) -> None:
        super().__init__([], name)
        self._source = {"spelling": bot} if isinstance(bot, str) else {"pickle": base64.b64encode(bot).decode()}

    def act_on_views(self, views: Views, seeds: Array, context: Context | None = None) -> Array:
        """Like `act`. Only the host knows whether the bot searches, so the views are always at hand."""
        moves = self._moves(views.observations, views.masks, seeds, context)
        return self._answer(moves._replace(guesses=views.guesses))

    def _request(self, setup: Setup) -> dict[str, Any]:
        entry = dataclasses.asdict(find_game(setup.game))
        if entry["spec"].startswith("__main__:"):
            raise LudogymError(f"a bot's own process cannot import {setup.game} from this script: give it a module")
        path = [os.path.abspath(folder) for folder in sys.path]
        return {"host": HOST, "path": path, "entry": entry, "options": setup.options}

    def _greet(self, session: Session, setup: Setup) -> None:
        session.child.send(messages.start_line(setup, **self._source))
        try:
            answer = messages.read_answer(session.child.read_line(self.move_seconds and LOAD_SECONDS))
        except ChildFailed as error:
            raise ChildFailed(error.failure.kind, f"could not be loaded: it {error.failure.reason}") from None
        if failure := _failure_in(answer):
            raise ChildFailed(*failure)
        session.wants_guesses = answer.get("searches") is True

    def _extra_fields(self, session: Session, moves: Moves, row: int) -> str:
        if not session.wants_guesses or moves.guesses is None:
            return ""
        return f'"guess":"{moves.guesses[row : row + 1].tobytes().hex()}",'

    def _read(self, line: bytes) -> int | Failure:
        answer = messages.read_answer(line)
        return _failure_in(answer) or messages.action_in(answer, line)


def _failure_in(answer: dict[str, Any]) -> Failure | None:
    """The host's report of a fault. The bot's code runs in that process too, so the report is not trusted."""
    if answer.get("fault") not in FAULT_KINDS:
        return None
    return Failure(answer["fault"], printable(str(answer.get("reason"))[:MAX_REASON]))
