"""One game among people and bots. The browser and the terminal both show it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ludogym.arena.records import GameRecord
from ludogym.envs.errors import LudogymError
from ludogym.envs.game import Game, Position, check_action
from ludogym.envs.pictures.guide import BRISK, guide_for
from ludogym.envs.pictures.scene import ONLOOKER
from ludogym.envs.players import choose_in_game
from ludogym.envs.setup import Setup
from ludogym.policies.loading import load_policies

PERSON = "person"
MOST_HINTS = 4


@dataclass(frozen=True)
class Player:
    name: str  # As the record has it.
    policy: Any = None  # None for a person.


@dataclass(frozen=True)
class Hint:
    moves: list[tuple[int, float]]  # Actions and their probabilities, the likeliest first.
    win_chance: float


class Sitting:
    """Bots play through to a person's next decision, so that nobody sees when a bot was asked.

    With no person at the table there is nothing to hide, and the game moves only on `advance`.
    """

    def __init__(self, setup: Setup, players: Sequence[Player], seed: int | None = None) -> None:
        self.setup, self.players, self.guide = setup, players, guide_for(setup.spec)
        self.people = [seat for seat, player in enumerate(players) if player.policy is None]
        self.game, self.events = Game.deal_traced(setup, seed)
        self.actions: list[int] = []
        self._adviser: Any = None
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
            self._go_on(choose_in_game(self.players[self.game.state.player].policy, self.game))

    def story(self, viewer: int | None, start: int = 0) -> list[tuple[str, float, bool]]:
        """For each event from `start` on: what the viewer hears, its length in beats, and whether the log keeps it."""
        beats = [self.guide.beats(event.state) for event in self.events[start:]]
        lines = [narrate(event, viewer) for event in self.events[start:]]
        return [(line, length, length >= BRISK) for line, length in zip(lines, beats, strict=True)]

    def hint(self) -> Hint:
        """What `learned` makes of the asked seat's own observation."""
        if self._adviser is None:
            self._adviser = load_policies(["learned"], self.setup)[0]
        odds, chances = self._adviser.evaluate(self.game.observation()[None], self.game.action_mask()[None])
        moves = sorted(((action, float(odds[0, action])) for action in self.game.legal_actions()), key=lambda m: -m[1])
        return Hint(moves[:MOST_HINTS], float(chances[0]))

    def record(self) -> GameRecord:
        return GameRecord.from_game(self.game, self.actions, [player.name for player in self.players])

    def _go_on(self, action: int | None) -> None:
        game, actions, events = self.game.clone(), [], []
        if action is not None:
            events += game.step_traced(action)
            actions.append(action)
        while self.people and not game.is_over and game.current_player not in self.people:
            actions.append(choose_in_game(self.players[game.state.player].policy, game))
            events += game.step_traced(actions[-1])
        self.game = game
        self.actions += actions
        self.events += events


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
