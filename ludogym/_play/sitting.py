"""A game in progress among people and bots. The browser table and the terminal both show one."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ludogym._play.adviser import Adviser, Hint
from ludogym._play.timeline import Timeline
from ludogym.arena._records.ranking import PERSON as PERSON, is_person as is_person
from ludogym.arena._records.records import MAX_NAME, GameRecord
from ludogym.envs.errors import IllegalActionError, LudogymError, shown
from ludogym.envs.game import Game, Position, check_action
from ludogym.envs.pictures.guide import BRISK, guide_for
from ludogym.envs.pictures.scene import ONLOOKER
from ludogym.envs.players import choose_in_game, close_game, has_memory, policy_name
from ludogym.envs.setup import Setup
from ludogym.policies._forms import labelled
from ludogym.policies._precompile import compile_seats
from ludogym.policies.loading import BOT_NAMES, load_policies

_DECOY_PROMPT = "You have no card to play here. The game stops anyway, so that nobody else can tell."


@dataclass(frozen=True)
class Player:
    """Whoever takes a seat."""

    name: str  # The name that the game's record will hold.
    policy: Any = None  # None for a person.


class Sitting:
    """A game in progress: who sits where, what has happened so far, and who gives hints.

    After a person's move the bots play on until a person is asked again, so that nobody sees when a bot was asked.
    With no person at the table there is nothing to hide, and the game moves only when `advance` is called.

    Args:
        setup: The game, options and deck.
        players: One for each seat.
        seed: The deal's seed. None takes a fresh one.
        actions: The moves made so far, in a game that is taken up again.
        adviser: The bot that gives hints and reviews; None for the default.
        decoys: Whether to add decoys (see `timeline`) if several people play.
        decoys_left: In a game that is taken up again, how many decoys were still to come before the next real decision.
    """

    def __init__(
        self,
        setup: Setup,
        players: Sequence[Player],
        seed: int | None = None,
        *,
        actions: Sequence[int] = (),
        adviser: str | None = None,
        decoys: bool = False,
        decoys_left: int | None = None,
    ) -> None:
        self.setup = setup
        self.players = players
        self.decoys = decoys
        self.guide = guide_for(setup.spec)
        self.people = [seat for seat, player in enumerate(players) if player.policy is None]
        self.adviser = Adviser(setup, adviser)
        bots = [player.policy for player in players if player.policy is not None]
        history = bool(setup.events) and any(map(has_memory, bots))
        self.timeline = Timeline(
            setup,
            seed,
            actions,
            history=history,
            decoy_seats=decoy_seats([player.name for player in players]) if decoys else (),
            decoys_left=decoys_left,
        )
        if not self.is_over:  # Now, so that no bot's first move and no first hint waits for the compiler.
            compile_seats(setup, bots, self.adviser.judge if self.people else None, history=history)
        self._play_on(None)

    @property
    def game(self) -> Game:
        """The game, with all its cards. While a decoy waits it is ahead of what has been shown."""
        return self.timeline.game

    @property
    def actions(self) -> list[int]:
        """The moves made so far."""
        return self.timeline.actions

    @property
    def events(self) -> list[Position]:
        """The table after each event so far."""
        return self.timeline.events

    @property
    def asked(self) -> int | None:
        """The seat that the table waits for, or None once the game is over."""
        return self.timeline.asked

    @property
    def is_over(self) -> bool:
        """Whether the game has ended, and no decoy is left before its end."""
        return self.asked is None

    @property
    def is_shared(self) -> bool:
        """Whether several people take turns at one screen."""
        return len(self.people) > 1

    @property
    def position(self) -> Position:
        """The table to show to the seat that is asked."""
        return self.timeline.public_position if self.timeline.decoy else self.game

    def question(self) -> tuple[str, dict[int, str]]:
        """What the asked seat is asked, and each action that it may take, in words."""
        if decoy := self.timeline.decoy:
            return _DECOY_PROMPT, {decoy.action: decoy.text}
        choices = {action: self.game.describe(action) for action in self.game.legal_actions()}
        return self.guide.prompt(self.setup, self.game.state), choices

    def play(self, action: int) -> bool:
        """Make the asked person's move. If it is illegal, or a bot then fails, nothing changes.

        Returns whether their turn goes on: they are asked again, and nothing has happened that all would want to watch.
        """
        seat = self.asked
        events_before = len(self.events)
        self._play_on(check_action(self.setup, action))
        return self.asked == seat and len(self.events) <= events_before + 1

    def advance(self) -> None:
        """In a game with no person, let the bots play until there is a new event."""
        events_before = len(self.events)
        while len(self.events) == events_before and not self.is_over:
            self._play_on(self._bot_move())

    def story(self, viewer: int | None, start: int = 0) -> list[tuple[str, float, bool]]:
        """For each event from `start` on: what the viewer hears, its length in beats, and whether the log keeps it."""
        events = self.events[start:]
        lines = ["" if isinstance(event, Game) else narrate(event, viewer) for event in events]
        beats = [self.guide.beats(event.state) if line else 0 for event, line in zip(events, lines, strict=True)]
        return [(line, length, length >= BRISK) for line, length in zip(lines, beats, strict=True)]

    def hint(self) -> Hint:
        """The adviser's opinion of the asked seat's moves, from what that seat may know."""
        if self.timeline.decoy:
            raise LudogymError("there is nothing to choose here")
        return self.adviser.hint(self.game, self.timeline.movers.count(self.game.state.player))

    def record(self) -> GameRecord:
        """The record of the finished game."""
        record = GameRecord.from_game(self.game, self.actions, [player.name for player in self.players])
        return replace(record, time=now())

    def reviewed_seats(self) -> list[int]:
        """The seats that a review covers: the people's, or the bots' if no person played."""
        seats = range(self.setup.num_players)
        return [seat for seat in seats if is_person(self.players[seat].name)] or list(seats)

    def close(self) -> None:
        """Tell the bots with memory that the game has ended, or is given up."""
        close_game(self.game)

    def _play_on(self, action: int | None) -> None:
        """Play the action, if one is given, and then the bots' moves until a person is asked. All of it, or nothing."""
        timeline = self.timeline
        if timeline.decoy and action not in (None, timeline.decoy.action):
            raise IllegalActionError(f"the only legal action is {timeline.decoy.action} ({timeline.decoy.text})")
        if not timeline.decoy and action is not None and action not in self.game.legal_actions():
            raise self.game.refusal(action)
        backup = timeline.copy()  # Play goes on in the original, since a bot's memory belongs to that very game.
        try:
            if action is not None and timeline.decoy:
                timeline.pass_decoy()
            elif action is not None:
                timeline.step(action)
            while self.people and timeline.asked not in (None, *self.people):
                timeline.step(self._bot_move())
        except BaseException:
            self.timeline = backup
            close_game(timeline.game)  # Asked again, a bot with memory starts afresh and is told all its events.
            raise

    def _bot_move(self) -> int:
        player = self.players[self.game.state.player]
        return choose_in_game(player.policy, self.game, player.name)


def decoy_seats(names: Sequence[str]) -> list[int]:
    """The seats that decoys stop for: the people's, if there are several to keep secrets from each other."""
    people = [seat for seat, name in enumerate(names) if is_person(name)]
    return people if len(people) > 1 else []


def now() -> datetime.datetime:
    """The time in UTC, to the second."""
    return datetime.datetime.now(datetime.UTC).replace(microsecond=0)


def seat_bots(specs: Sequence[str], setup: Setup) -> list[Player]:
    """A player for each bot, named by its label, or as it was typed. `learned` is named with its version."""
    players = []
    for spec, policy in zip(specs, load_policies(specs, setup), strict=True):
        name = labelled(spec).label or (policy_name(policy) if spec in BOT_NAMES else spec)
        if is_person(name):
            raise LudogymError(f"a bot cannot be called {shown(name)}; choose another label")
        if len(name) > MAX_NAME:
            raise LudogymError(f"the bot {shown(name)} has too long a name for a record; label it, as in mine=BOT")
        players.append(Player(name, policy))
    return players


def score(game: Position) -> list[float]:
    """Each side's score: what the game's guide counts, or else the final payoffs. Empty if there is neither."""
    setup = game.setup
    guide = guide_for(setup.spec)
    if guide.score:
        return list(guide.score(game.state))
    if setup.spec.payoff is None or not game.is_over:
        return []
    paid = dict(zip(setup.seat_sides, game.returns().tolist(), strict=True))
    return [paid.get(side, 0) for side in range(len(setup.sides))]


def score_in_words(game: Position) -> str:
    """The score as a sentence, the best side first: "Stamps: Pip 6, Remy 4."."""
    sides = sorted(zip(game.setup.sides, score(game), strict=False), key=lambda side: -side[1])
    unit = guide_for(game.setup.spec).unit or "score"
    parts = [f"{name}{' has' * name[-1:].isdigit()} {points:g}" for name, points in sides]  # Not "Player 1 6".
    return f"{unit.capitalize()}: {', '.join(parts)}." if parts else ""


def narrate(event: Position, viewer: int | None) -> str:
    """The event in words for a seat, the referee or an onlooker, who hears what a seat outside the secret hears."""
    if viewer != ONLOOKER:
        return event.narrate(viewer)
    whole = event.narrate(None)
    return next((line for line in map(event.narrate, range(event.num_players)) if line != whole), whole)


def fitting_bots(specs: Sequence[str], setup: Setup) -> list[str]:
    """Those of the bots that can play this game with this deck."""
    fitting = []
    for spec in specs:
        try:
            load_policies([spec], setup)
        except LudogymError:
            continue
        fitting.append(spec)
    return fitting


def default_seats(setup: Setup, bots: Sequence[str]) -> list[str]:
    """One person, against the first of the user's bots or else the best built-in one that answers at once."""
    bot = next(fit for spec in (*bots, "learned", "expert", "random") for fit in fitting_bots([spec], setup))
    return [PERSON, *[bot] * (setup.num_players - 1)]
