"""The moves and events of one game, as far as the people at the table have been shown them.

Some games ask a seat a question only if it holds a certain card: BeffaBabbo offers an attack only to whoever holds a
thief. When several people share a screen, everybody sees whom it is passed to, so such a question would give the card
away. The timeline therefore adds *decoys*: it also stops wherever a person would have been asked had they held other
cards. At a decoy the only choice is to pass. Decoys follow moves, never the deal. They are no part of the game, and no
record holds them.
"""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ludogym.envs._engine.kernels import STAY
from ludogym.envs.authoring.record import copy_records
from ludogym.envs.authoring.table import NO_EVENT
from ludogym.envs.game import Game, Position
from ludogym.envs.pictures.guide import guide_for
from ludogym.envs.setup import Setup


@dataclass(frozen=True)
class Decoy:
    """A stop for a person who has no card to play there."""

    seat: int
    action: int  # The game's action for passing.
    text: str  # What passing means at this stop, such as "do not attack".


class Timeline:
    """A game, with the events that follow a decoy held back until that decoy has been passed.

    Attributes:
        game: The game at its next real decision, or at its end. While a decoy waits, it is ahead of `events`.
        actions: Every real move so far.
        movers: The seat that made each of those moves.
        events: The table after each event that may be shown.
    """

    def __init__(
        self,
        setup: Setup,
        seed: int | None,
        actions: Sequence[int] = (),
        *,
        history: bool = False,
        decoy_seats: Sequence[int] = (),
        decoys_left: int | None = None,
    ) -> None:
        """Deal a game, and replay the `actions` of one that is taken up again.

        Decoys stop for the `decoy_seats`. `decoys_left` is what that property was when the game was stored.
        """
        self._decoy_hand = guide_for(setup.spec).decoy_hand
        self._decoy_seats = decoy_seats
        self.game, self.events = Game.deal_traced(setup, seed, history=history)
        self.actions: list[int] = []
        self.movers: list[int] = []
        self._held_back: deque[Position | Decoy] = deque()
        for action in actions[:-1]:  # Their decoys have all been passed.
            self.events += self._play(action)
        if actions:
            self.step(actions[-1])
        elif self.game.is_over and not (self.events and self.events[-1].is_over):
            self.events.append(self.game)
        while decoys_left is not None and self.decoys_left > decoys_left:
            self.pass_decoy()

    @property
    def decoy(self) -> Decoy | None:
        """The decoy at which the table waits, if it does."""
        return self._held_back[0] if self._held_back and isinstance(self._held_back[0], Decoy) else None

    @property
    def decoys_left(self) -> int:
        """How many decoys come before the next real decision."""
        return sum(isinstance(entry, Decoy) for entry in self._held_back)

    @property
    def asked(self) -> int | None:
        """The seat that the table waits for, or None once the end may be shown."""
        return self.decoy.seat if self.decoy else self.game.current_player

    @property
    def public_position(self) -> Position:
        """The table to show to those who are not asked.

        The game may have moved on since its last event, but how far depends on who is asked next, which is a secret.
        """
        return self.events[-1] if self.events and self.asked is not None else self.game

    def step(self, action: int) -> None:
        """Make a real move. No decoy may be waiting."""
        start = Position._of(self.game.setup, copy_records(self.game.states))
        for event in self._play(action):
            self._held_back += [*self._decoys(start, action, None), event]
            start = event
            action = STAY
        self._held_back += self._decoys(start, action, self.game)
        if self.game.is_over and not start.is_over:
            self._held_back.append(self.game)  # The end need not be an event, but it is worth a picture.
        self._release()

    def pass_decoy(self) -> None:
        """Go on from the decoy at which the table waits."""
        self._held_back.popleft()
        self._release()

    def copy(self) -> Timeline:
        """An independent copy, whose game is a clone."""
        twin = copy.copy(self)
        twin.game = self.game.clone()
        twin.actions = self.actions.copy()
        twin.movers = self.movers.copy()
        twin.events = self.events.copy()
        twin._held_back = self._held_back.copy()
        return twin

    def _play(self, action: int) -> list[Position]:
        mover = int(self.game.state.player)
        events = self.game.step_traced(action)
        self.actions.append(action)
        self.movers.append(mover)
        return events

    def _release(self) -> None:
        while self._held_back and not isinstance(entry := self._held_back[0], Decoy):
            self.events.append(entry)
            self._held_back.popleft()

    def _decoys(self, start: Position, action: int, decision: Game | None) -> Iterator[Decoy]:
        """The decoys between `start` and the next event, or the real `decision` if no event comes first.

        The game's own rules find them: they run on a copy in which the people hold every card, and pass when asked.
        """
        if not self._decoy_hand or not self._decoy_seats:
            return
        setup = start.setup
        pass_action = setup.num_actions - 1
        twin = Game._of(setup, copy_records(start.states))
        for seat in self._decoy_seats:
            self._decoy_hand(setup, twin.state, seat)
        while True:
            setup.kernels.next_event(twin.states, setup.kit, action)
            asked = twin.current_player
            if asked is None or twin.state.event != NO_EVENT or (decision and _asks_the_same(twin, decision)):
                return
            yield Decoy(asked, pass_action, twin.describe(pass_action))
            action = pass_action


def _asks_the_same(twin: Game, game: Game) -> bool:
    """Whether a twin with more cards has reached the game's real decision, where it has the same choices or more."""
    return twin.current_player == game.current_player and set(game.legal_actions()) <= set(twin.legal_actions())
