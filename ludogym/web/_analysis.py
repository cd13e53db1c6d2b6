"""The review of a finished game. It runs in a thread of its own, and the page asks how far it has come."""

from __future__ import annotations

import threading
import traceback
from collections.abc import Mapping, Sequence
from typing import Any

from ludogym._play.adviser import costliest
from ludogym._play.sitting import Sitting
from ludogym.envs.errors import LudogymError, whole_number
from ludogym.envs.game import Game
from ludogym.envs.pictures import draw
from ludogym.envs.pictures.scene import Look, Scene
from ludogym.envs.pictures.svg import to_svg
from ludogym.web._names import public_name, seat_title
from ludogym.web._problems import SEE_TERMINAL, report


class _Stopped(Exception):
    """The table was closed."""


def buttons_for(choices: Mapping[int, str], scene: Scene) -> list[dict[str, Any]]:
    """The choices that have no place to click in the picture, such as passing."""
    clickable = scene.actions()
    return [{"action": action, "text": text} for action, text in choices.items() if action not in clickable]


class Analysis:
    """A review that starts when it is made. `error` is what to tell the page if it has failed."""

    def __init__(self, sitting: Sitting, labels: Sequence[str]) -> None:
        self.error = ""
        self._sitting = sitting
        self._labels = labels
        self._part_done = 0.0
        self._stopped = False
        self._result: dict[str, Any] | None = None
        # The game before each move. The table's setup has the sides' names, which a record does not hold.
        self._games = [Game(sitting.setup, game.states) for game, _ in sitting.record().decisions()]
        threading.Thread(target=self._run, daemon=True).start()

    def report(self) -> dict[str, Any]:
        """How far the review has come, and its result once there is one."""
        return {"part": self._part_done, "error": self.error, "result": self._result}

    def position(self, number: Any, narrow: bool) -> dict[str, Any]:
        """The table before that move, as its player saw it: the move is judged by no more than that."""
        game = self._games[whole_number("the move", number, 1, len(self._games)) - 1]
        choices = {action: game.describe(action) for action in game.legal_actions()}
        scene = draw(game, Look(game.current_player, narrow, frozenset(choices), self._labels))
        return {"svg": to_svg(scene, game.describe), "buttons": buttons_for(choices, scene)}

    def stop(self) -> None:
        """End the review after the move that it is judging."""
        self._stopped = True

    def _progress(self, done: int, total: int) -> None:
        if self._stopped:
            raise _Stopped
        self._part_done = done / max(1, total)

    def _run(self) -> None:
        try:
            self._result = self._review()
        except _Stopped:
            pass
        except Exception as error:  # Whatever it was, the page must not wait for ever.
            report(error) if isinstance(error, LudogymError) else traceback.print_exc()
            self.error = f"The review did not work. {SEE_TERMINAL}."

    def _review(self) -> dict[str, Any]:
        sitting = self._sitting
        setup = sitting.setup
        seats = sitting.reviewed_seats()
        shares = sitting.game.shares()
        review = sitting.adviser.review(sitting.record(), seats, self._progress)
        return {
            "judge": public_name(sitting.adviser.name),
            "quick_hints": sitting.adviser.gave_quick_hints,
            "length": len(self._games),
            "pays": setup.spec.payoff is not None,
            "seats": [
                {
                    "seat": seat,
                    "name": seat_title(setup, seat, self._labels[seat]),
                    "share": float(shares[setup.seat_sides[seat]]),
                }
                for seat in seats
            ],
            "moves": [
                {
                    "number": move.number,
                    "seat": move.seat,
                    "action": move.action,
                    "text": game.describe(move.action),
                    "better_action": move.better_action,
                    "better_text": None if move.better_action is None else game.describe(move.better_action),
                    "win_chance": move.win_chance,
                    "loss": move.loss,
                    "mistake": move.mistake,
                    "forced": move.forced,
                }
                for move in review.moves
                for game in [self._games[move.number - 1]]
            ],
            "costliest": [move.number for move in costliest(review)],
        }
