"""One game as the browser sees it. Everything that the server sends about a game is made here."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Sequence
from typing import Any

from ludogym._play.sitting import Sitting, score_in_words
from ludogym.arena._records.records import GameRecord
from ludogym.envs.errors import LudogymError, PolicyError, whole_number
from ludogym.envs.pictures import draw
from ludogym.envs.pictures.scene import ONLOOKER, Look, Scene
from ludogym.envs.pictures.svg import to_svg
from ludogym.web._analysis import Analysis, buttons_for
from ludogym.web._names import public_name, seat_title
from ludogym.web._problems import report


class StaleError(LudogymError):
    """The request answers a question that is not, or no longer, being asked."""


class BrowserTable:
    """A game in progress, and whose view of it the screen shows. No request can name a viewer: the server decides.

    Args:
        sitting: The game.
        labels: What stands under each seat's name, such as "you" or "easy bot".
        save: Called once with the record when the game ends. None for a game that has been recorded before.

    Attributes:
        viewer: A seat, ONLOOKER while all hands are hidden, or None while every card is face up.
        token: Changes whenever the table does. A command must bring the current one, so a stale page changes nothing.
            It is random, since a count of decisions would tell whether a bot was asked.
        note: Why the finished game is not among the records, or "".
        warning: Why the game in progress would not survive a restart, or "".
        successor: The id of the table that Play again dealt from this one, or "".
    """

    def __init__(self, sitting: Sitting, labels: Sequence[str], save: Callable[[GameRecord], None] | None) -> None:
        self.sitting = sitting
        self.labels = labels
        self.viewer: int | None = ONLOOKER if sitting.is_shared else next(iter(sitting.people), None)
        self.token = ""
        self.note = ""
        self.warning = ""
        self.successor = ""
        self._save = save
        self._holder: int | None = None  # The person who has the shared screen in their hands, if that is known.
        self._analysis: Analysis | None = None
        self._stories: dict[int | None, list[tuple[str, float, bool]]] = {}  # By viewer.
        self._changed()

    @property
    def stage(self) -> str:
        """A person's "turn", a "handover" of the screen, "over", or a "film" that is watched with all cards face up."""
        if self.viewer is None:
            return "film"
        return "over" if self.sitting.is_over else "turn" if self.sitting.asked == self.viewer else "handover"

    def move(self, token: Any, action: Any) -> None:
        """Make the viewer's move. On a shared screen, their hand is covered if that ends their turn."""
        self._expect("turn", token)
        turn_goes_on = self.sitting.play(action)
        if self.sitting.is_shared and not turn_goes_on:
            self.viewer = ONLOOKER
        self._changed()

    def reveal(self, token: Any) -> None:
        """Show the hand of the person who is asked, who now has the screen."""
        self._expect("handover", token)
        self.viewer = self._holder = self.sitting.asked
        self._changed()

    def hide(self, token: Any) -> None:
        """Cover the hand on a shared screen. Any page may, but only one with the token is known to have the screen."""
        if token != self.token:
            self._holder = None
        if self.sitting.is_shared and self.stage == "turn":
            self.viewer = ONLOOKER
            self._changed()

    def advance(self, token: Any) -> None:
        """In a game of bots alone, play on to the next event."""
        self._expect("film", token)
        self.sitting.advance()
        self._changed()

    def review(self, token: Any) -> None:
        """Turn every card of the finished game face up, for Look back."""
        self._expect("over", token)
        self.viewer = None
        self._changed()

    def hint(self, token: Any) -> dict[str, Any]:
        """The adviser's opinion of the viewer's moves."""
        self._expect("turn", token)
        hint = self.sitting.hint()
        describe = self.sitting.game.describe
        return {
            "moves": [{"action": action, "text": describe(action), "chance": number} for action, number in hint.moves],
            "win": hint.win_chance,
            "payoff": hint.payoff,
            "measure": hint.measure,
            "bot": public_name(hint.bot),
        }

    def analysis(self, start: bool) -> Analysis:
        """The review of the finished game. With `start`, it is begun unless it is running or has succeeded."""
        if not self.sitting.is_over:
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
        """The table as it stands, for its viewer. `narrow` asks for the picture for an upright phone."""
        sitting = self.sitting
        stage = self.stage
        story = self._stories.setdefault(self.viewer, [])
        story += sitting.story(self.viewer, len(story))
        asked = sitting.asked if stage in ("turn", "handover") else None
        prompt, choices = sitting.question() if stage == "turn" else ("", {})
        has_choice = stage == "turn" and not sitting.timeline.decoy
        if has_choice:
            scene = draw(sitting.game, Look(self.viewer, narrow, frozenset(choices), self.labels))
        else:
            scene = self._between_decisions(self.viewer, narrow, asked)
        shows_a_hand = sitting.is_shared and stage == "turn"
        return {
            "game": sitting.setup.game,
            "stage": stage,
            "token": self.token,
            "svg": to_svg(scene, choices.__getitem__),
            # With this picture at hand, the page can cover the cards without waiting for the server or a slow bot.
            "covered_svg": to_svg(self._between_decisions(ONLOOKER, narrow, asked)) if shows_a_hand else "",
            "story": list(story),
            "who": "" if asked is None else seat_title(sitting.setup, asked, self.labels[asked]),
            "has_screen": stage == "handover" and asked == self._holder,
            "prompt": prompt,
            "buttons": buttons_for(choices, scene),
            "has_hint": has_choice,
            "shared": sitting.is_shared,
            "note": self.note,
            "warning": self.warning,
            "progress": sitting.guide.progress(
                (sitting.game if has_choice else sitting.timeline.public_position).state
            ),
            **self._ending(),
        }

    def event(self, index: Any, narrow: bool, *, token: str | None = None) -> dict[str, Any]:
        """The table after an earlier event.

        A page sends its `token`. If that is stale, another window has uncovered the hand, and this page gets the
        onlookers' picture.
        """
        events = self.sitting.events
        position = events[whole_number("the event", index, 0, len(events) - 1)]
        uncovered_elsewhere = self.sitting.is_shared and self.stage == "turn" and token not in (None, self.token)
        scene = draw(position, Look(ONLOOKER if uncovered_elsewhere else self.viewer, narrow, labels=self.labels))
        return {"svg": to_svg(scene), "progress": self.sitting.guide.progress(position.state)}

    def _between_decisions(self, viewer: int | None, narrow: bool, awaited: int | None) -> Scene:
        return draw(self.sitting.timeline.public_position, Look(viewer, narrow, labels=self.labels, awaited=awaited))

    def _ending(self) -> dict[str, Any]:
        sitting = self.sitting
        if not sitting.is_over:
            return {"outcome": "", "cheer": False, "score": "", "reason": ""}
        game = sitting.game
        return {
            "outcome": game.outcome(),
            "cheer": any(game.shares()[sitting.setup.seat_sides[seat]] for seat in sitting.people),
            "score": score_in_words(game),
            "reason": sitting.guide.ending(sitting.setup, game.state),
        }

    def _dismiss_bots(self) -> None:
        try:
            self.sitting.close()
        except PolicyError as error:  # The game is over all the same.
            report(error)

    def _expect(self, stage: str, token: Any) -> None:
        if self.stage != stage or token != self.token:
            raise StaleError("the game has moved on, perhaps in another window. This is how it stands now")

    def _changed(self) -> None:
        """Renew the token, and record the game if it has just ended."""
        self.token = secrets.token_urlsafe(9)
        if self.sitting.is_over and (save := self._save):
            self._save = None
            try:
                save(self.sitting.record())
            except (LudogymError, OSError) as error:
                self.note = f"This game could not be saved: {error}"
            self._dismiss_bots()


Table = BrowserTable  # Its released name. A game's state record, `ludogym.envs.authoring.Table`, is unrelated.
