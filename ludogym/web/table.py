"""What a browser may see of one game. Everything that is sent about a game is made here."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Sequence
from typing import Any

from ludogym._play.sitting import Sitting, score_in_words
from ludogym.arena._records.records import GameRecord
from ludogym.envs.errors import LudogymError, PolicyError, whole_number
from ludogym.envs.pictures import draw
from ludogym.envs.pictures.scene import ONLOOKER, Look
from ludogym.envs.pictures.svg import to_svg
from ludogym.web._analysis import Analysis
from ludogym.web._names import seat_title
from ludogym.web._problems import report


class StaleError(LudogymError):
    """The request answers a question that is not, or no longer, being asked."""


class Table:
    """The server alone decides whose view the screen shows: no request can name a viewer."""

    def __init__(self, sitting: Sitting, labels: Sequence[str], save: Callable[[GameRecord], None] | None) -> None:
        self.sitting, self.labels, self._save = sitting, labels, save
        people = sitting.people
        self.viewer: int | None = None if not people else people[0] if len(people) == 1 else ONLOOKER
        self.token = ""  # Random, not a count: a count of decisions would betray a window.
        self.note = ""  # Why the finished game is not among the records.
        self.warning = ""  # Why the game in progress would not survive a restart.
        self._holder: int | None = None  # The person who has the shared screen, if that is known.
        self._analysis: Analysis | None = None
        self._stories: dict[int | None, list[tuple[str, float, bool]]] = {}
        self._changed()

    @property
    def stage(self) -> str:
        game = self.sitting.game
        if self.viewer is None:
            return "film"
        return "over" if game.is_over else "turn" if game.current_player == self.viewer else "handover"

    def move(self, token: Any, action: Any) -> None:
        self._expect("turn", token)
        goes_on = self.sitting.play(action)
        if len(self.sitting.people) > 1 and not goes_on:
            self.viewer = ONLOOKER
        self._changed()

    def reveal(self, token: Any) -> None:
        """The next person has the screen."""
        self._expect("handover", token)
        self.viewer = self._holder = self.sitting.game.current_player
        self._changed()

    def hide(self, token: Any) -> None:
        """Cover the hand on a shared screen. Any page may, but only one with the token is known to have the screen."""
        if token != self.token:
            self._holder = None
        if len(self.sitting.people) > 1 and self.stage == "turn":
            self.viewer = ONLOOKER
            self._changed()

    def advance(self, token: Any) -> None:
        self._expect("film", token)
        self.sitting.advance()
        self._changed()

    def review(self, token: Any) -> None:
        """The game is over, so all its cards may be seen."""
        self._expect("over", token)
        self.viewer = None
        self._changed()

    def hint(self, token: Any) -> dict[str, Any]:
        self._expect("turn", token)
        hint, game = self.sitting.hint(), self.sitting.game
        moves = [{"action": action, "text": game.describe(action), "chance": odds} for action, odds in hint.moves]
        return {"moves": moves, "win": hint.win_chance, "measure": hint.measure, "bot": self.sitting.adviser.name}

    def analysis(self, start: bool) -> Analysis:
        """The review of the finished game. It is made once, unless it failed."""
        if not self.sitting.game.is_over:
            raise StaleError("a game can be reviewed once it is over")
        if start and (self._analysis is None or self._analysis.error):
            self._analysis = Analysis(self.sitting, self.labels)
        if self._analysis is None:
            raise StaleError("no review has been asked for")
        return self._analysis

    def close(self) -> None:
        """Stop all work for this table."""
        if self._analysis:
            self._analysis.stop()
        self._dismiss_bots()

    def view(self, narrow: bool) -> dict[str, Any]:
        sitting, stage = self.sitting, self.stage
        game, story = sitting.game, self._stories.setdefault(self.viewer, [])
        story += sitting.story(self.viewer, len(story))
        choices = game.legal_actions() if stage == "turn" else []
        # How far a game has moved on since its last event depends on who is asked next, and only they may know that.
        position = game if choices or game.is_over or not sitting.events else sitting.events[-1]
        asked = game.current_player if stage in ("turn", "handover") else None
        awaited = asked if stage == "handover" else None
        scene = draw(position, Look(self.viewer, narrow, frozenset(choices), self.labels, awaited))
        clickable = scene.actions()
        return {
            "game": sitting.setup.game,
            "stage": stage,
            "token": self.token,
            "svg": to_svg(scene, game.describe),
            "story": list(story),
            "who": "" if asked is None else seat_title(sitting.setup, asked, self.labels[asked]),
            "has_screen": awaited is not None and awaited == self._holder,
            "prompt": sitting.guide.prompt(sitting.setup, game.state) if choices else "",
            "buttons": [{"action": one, "text": game.describe(one)} for one in choices if one not in clickable],
            "shared": len(sitting.people) > 1,
            "outcome": game.outcome(),
            "cheer": game.is_over and any(game.shares()[sitting.setup.seat_sides[seat]] for seat in sitting.people),
            "note": self.note,
            "warning": self.warning,
            "progress": sitting.guide.progress(position.state),
            "score": score_in_words(game) if game.is_over else "",
            "reason": sitting.guide.ending(sitting.setup, game.state) if game.is_over else "",
        }

    def event(self, index: Any, narrow: bool) -> dict[str, Any]:
        events = self.sitting.events
        position = events[whole_number("the event", index, 0, len(events) - 1)]
        scene = draw(position, Look(self.viewer, narrow, labels=self.labels))
        return {"svg": to_svg(scene), "progress": self.sitting.guide.progress(position.state)}

    def _dismiss_bots(self) -> None:
        try:
            self.sitting.close()
        except PolicyError as error:  # The game is over all the same.
            report(error)

    def _expect(self, stage: str, token: Any) -> None:
        if self.stage != stage or token != self.token:
            raise StaleError("the game has moved on, perhaps in another window. This is how it stands now")

    def _changed(self) -> None:
        self.token = secrets.token_urlsafe(9)
        if self.sitting.game.is_over and self._save:
            save, self._save = self._save, None
            try:
                save(self.sitting.record())
            except (LudogymError, OSError) as error:
                self.note = f"This game could not be saved: {error}"
            self._dismiss_bots()
