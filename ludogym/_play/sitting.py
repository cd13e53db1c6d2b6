"""One game among people and bots. The browser and the terminal both show it."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ludogym._play.adviser import Adviser, Hint
from ludogym.arena._records.records import GameRecord
from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.game import Game, Position, check_action
from ludogym.envs.pictures.guide import BRISK, guide_for
from ludogym.envs.pictures.scene import ONLOOKER
from ludogym.envs.players import choose_in_game, close_game, has_memory, policy_name
from ludogym.envs.setup import Setup
from ludogym.policies._forms import labelled
from ludogym.policies.loading import BOT_NAMES, load_policies

PERSON = "person"


@dataclass(frozen=True)
class Player:
    name: str  # As the record has it.
    policy: Any = None  # None for a person.


class Sitting:
    """Bots play through to a person's next decision, so that nobody sees when a bot was asked.

    With no person at the table there is nothing to hide, and the game moves only on `advance`.
    """

    def __init__(
        self,
        setup: Setup,
        players: Sequence[Player],
        seed: int | None = None,
        *,
        actions: Sequence[int] = (),
        adviser: str | None = None,
    ) -> None:
        """`actions` are the moves made so far, in a game that is taken up again. `adviser` hints and reviews."""
        self.setup, self.players, self.guide = setup, players, guide_for(setup.spec)
        self.people = [seat for seat, player in enumerate(players) if player.policy is None]
        self.adviser = Adviser(setup, adviser)
        remembered = bool(setup.events) and any(
            player.policy is not None and has_memory(player.policy) for player in players
        )
        self.game, self.events = Game.deal_traced(setup, seed, history=remembered)
        self.actions = list(actions)
        for action in actions:
            self.events += self.game.step_traced(action)
        self._go_on(None)

    def play(self, action: int) -> bool:
        """Make the asked person's move. If it is illegal, or a bot then fails, nothing changes.

        Returns whether their turn goes on: they are asked again, and nothing has happened that all would want to watch.
        """
        seat, before = self.game.current_player, len(self.events)
        self._go_on(check_action(self.setup, action))
        return self.game.current_player == seat and len(self.events) <= before + 1

    def advance(self) -> None:
        """Let the bots play until something has happened."""
        before = len(self.events)
        while len(self.events) == before and not self.game.is_over:
            self._go_on(self._bot_move())

    def story(self, viewer: int | None, start: int = 0) -> list[tuple[str, float, bool]]:
        """For each event from `start` on: what the viewer hears, its length in beats, and whether the log keeps it."""
        events = self.events[start:]
        lines = [narrate(event, viewer) if event is not self.game else "" for event in events]
        beats = [self.guide.beats(event.state) if line else 0 for event, line in zip(events, lines, strict=True)]
        return [(line, length, length >= BRISK) for line, length in zip(lines, beats, strict=True)]

    def hint(self) -> Hint:
        """What the adviser makes of all that the asked seat may know."""
        return self.adviser.hint(self.game)

    def record(self) -> GameRecord:
        record = GameRecord.from_game(self.game, self.actions, [player.name for player in self.players])
        return replace(record, time=now())

    def reviewed_seats(self) -> list[int]:
        """The people's, or with none at the table the bots'."""
        seats = range(self.setup.num_players)
        return [seat for seat in seats if is_person(self.players[seat].name)] or list(seats)

    def close(self) -> None:
        """Tell the bots with memory that the game has ended, or is given up."""
        close_game(self.game)

    def _go_on(self, action: int | None) -> None:
        game, before = self.game, self.game.clone()  # A bot's memory belongs to the very game that it was asked about.
        actions, events = ([], []) if action is None else ([action], game.step_traced(action))
        try:
            while self.people and not game.is_over and game.current_player not in self.people:
                actions.append(self._bot_move())
                events += game.step_traced(actions[-1])
        except BaseException:
            self.game = before
            close_game(game)  # Asked again, such a bot starts afresh and is told all its events.
            raise
        self.actions += actions
        self.events += events
        if game.is_over and not (self.events and self.events[-1].is_over):
            self.events.append(game)  # The end itself need not be an event, but it is worth a picture.

    def _bot_move(self) -> int:
        player = self.players[self.game.state.player]
        return choose_in_game(player.policy, self.game, player.name)


def now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC).replace(microsecond=0)


def is_person(name: str) -> bool:
    """Whether a record's name for a seat stands for a person."""
    return name == PERSON or name.endswith(f" ({PERSON})")


def seat_bots(specs: Sequence[str], setup: Setup) -> list[Player]:
    """A player for each bot, named by its label, or as it was typed. `learned` is named with its version."""
    players = []
    for spec, policy in zip(specs, load_policies(specs, setup), strict=True):
        name = labelled(spec).label or (policy_name(policy) if spec in BOT_NAMES else spec)
        if is_person(name):
            raise LudogymError(f"a bot cannot be called {shown(name)}; choose another label")
        players.append(Player(name, policy))
    return players


def score(game: Position) -> list[float]:
    """Each side's score. It is empty in a game that counts none, and until the end in one that only pays."""
    setup, manual = game.setup, guide_for(game.setup.spec)
    if manual.score:
        return list(manual.score(game.state))
    if setup.spec.payoff is None or not game.is_over:
        return []
    paid = dict(zip(setup.seat_sides, game.returns().tolist(), strict=True))
    return [paid.get(side, 0) for side in range(len(setup.sides))]


def score_in_words(game: Position) -> str:
    """As in "Stamps: Pip 6, Remy 4.", the best first."""
    sides = sorted(zip(game.setup.sides, score(game), strict=False), key=lambda side: -side[1])
    unit = guide_for(game.setup.spec).unit or "score"
    parts = [f"{name}{' has' * name[-1:].isdigit()} {points:g}" for name, points in sides]  # Not "Player 1 6".
    return f"{unit.capitalize()}: {', '.join(parts)}." if parts else ""


def narrate(event: Position, viewer: int | None) -> str:
    """An onlooker hears what is told to a seat that is not in on the secret."""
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
