"""Lays out a BeffaBabbo position from the names of its cards, and plays it one character's turn at a time."""

from collections import Counter
from functools import cache

from ludogym.envs._engine.engine import answer, list_legal
from ludogym.envs._engine.kernels import STAY
from ludogym.envs._states.saving import check_position
from ludogym.envs.authoring.contract import proceed
from ludogym.envs.authoring.record import copy_records, named
from ludogym.envs.authoring.table import NO_CARD, Status
from ludogym.envs.beffababbo.cards import CHARACTERS
from ludogym.envs.beffababbo.state import DECK, EXPERT, OPEN, SAFE, SHOWN, Phase
from ludogym.envs.game import Game
from ludogym.envs.setup import make_setup

PAUSES = (Phase.ATTACK, Phase.CLEAR, Phase.NEW_ROUND)  # A turn, the clearing or a round is about to begin.


def _one_move(states, kits, action):
    """`Game.step` runs on to the next decision, which may be rounds away; a test needs to look before that."""
    if action == STAY:
        proceed(states[0], kits[0])
    else:
        answer(states[0], kits[0], action)
    list_legal(states[0], kits[0])


@cache
def _compiled(kernels):
    return kernels.compile(_one_move)


def new_round(**table):
    """The next round is dealt, and played up to its first question."""
    return Position(Phase.NEW_ROUND, 0, "Santa", **table)


def placing(**table):
    """The first character is about to place."""
    return Position(Phase.PLACE, 0, "Santa", **table)


def turn_of(character, row, **table):
    """That character's turn, played until somebody is asked or it ends."""
    return Position(Phase.ATTACK, row, character, **table)


def clearing(**table):
    """The round has just been cleared."""
    return Position(Phase.CLEAR, 0, "Jack", **table)


class Position:
    """The game has the named cards and no others. Santa is first. A column lists its slots from row 0: top last."""

    def __init__(
        self,
        phase,
        row,
        character,
        *,
        columns=(),
        hands=(),
        won=(),
        open_defences=(),
        safe_defences=(),
        aside=(),
        deck=("gift",) * 4,
        round_number=1,
        seed=0,
        **options,
    ):
        columns, hands, won = dict(columns), dict(hands), dict(won)
        zones = {OPEN: dict(open_defences), SAFE: dict(safe_defences)}
        piles = [*columns.values(), *hands.values(), *zones[OPEN].values(), *zones[SAFE].values(), aside, deck]
        cards = Counter(card for pile in piles for card in pile if card) + Counter(gift=sum(won.values()))

        setup = make_setup("beffababbo", deck=cards, **options)
        self.game, self.kinds, kind = Game(setup, copy_records(setup.blank)), setup.kinds, setup.kinds.index
        self.state = state = named(self.game.states)
        state.phase, state.row, state.turn, state.rng = phase, row, CHARACTERS.index(character), seed
        state.opening, state.round_number = phase != Phase.PLACE, round_number
        for holder, pile in enumerate([*(hands.get(name, []) for name in CHARACTERS), deck]):
            state.cards[holder, : len(self.kinds)] = [pile.count(card) for card in self.kinds]
            state.num_cards[holder] = len(pile)
        state.aside[SHOWN, : len(self.kinds)] = [aside.count(card) for card in self.kinds]
        state.aside_size[SHOWN] = len(aside)
        for at, name in enumerate(CHARACTERS):
            state.won[at] = won.get(name, 0)
            for slot, card in enumerate(columns.get(name, [])):
                state.parcel[at, slot] = kind(card) if card else NO_CARD
            for zone, standing in zones.items():
                for card in standing.get(name, []):
                    state.defences[zone, at, kind(card) - EXPERT] += 1
        self.go_on()

    def go_on(self, action=STAY):
        """Play until somebody is asked, or to the next pause."""
        move = _compiled(self.game.setup.kernels)
        assert (action == STAY) == (self.state.status == Status.PROCEEDING)
        move(self.game.states, self.game.setup.kit, action)
        while self.state.status == Status.PROCEEDING and self.state.phase not in PAUSES:
            move(self.game.states, self.game.setup.kit, STAY)
        if self.state.status != Status.PROCEEDING:
            check_position(self.game.setup, self.game.states)
        return self

    def do(self, *moves):
        for move in moves:
            self.go_on({self.game.describe(action): action for action in self.game.legal_actions()}[move])
        return self

    @property
    def asked(self):
        return CHARACTERS[self.state.side[self.state.player]] if self.state.status == Status.ASKING else None

    @property
    def choices(self):
        return {self.game.describe(action) for action in self.game.legal_actions()}

    @property
    def won(self):
        return {name: count for name, count in zip(CHARACTERS, self.state.won.tolist(), strict=True) if count}

    @property
    def winners(self):
        return [CHARACTERS[side] for side in self.game.shares().nonzero()[0]]

    @property
    def deck(self):
        return self._names(self.state.cards[DECK])

    @property
    def aside(self):
        return self._names(self.state.aside.sum(axis=0))

    @property
    def waiting(self):
        """The face-down parcels in Safe zones, the next to be turned first."""
        places = reversed(range(self.state.num_waiting))
        return [(CHARACTERS[self.state.waiting_zone[at]], self.kinds[self.state.waiting[at]]) for at in places]

    def hand(self, name):
        return self._names(self.state.cards[CHARACTERS.index(name)])

    def column(self, name):
        return [None if card == NO_CARD else self.kinds[card] for card in self.state.parcel[CHARACTERS.index(name)]]

    def row(self, row):
        return [self.column(name)[row] for name in CHARACTERS]

    def parcels(self, name):
        return [card for card in self.column(name) if card]

    def standing(self, zone, name):
        experts, police = self.state.defences[zone, CHARACTERS.index(name)]
        return ["expert"] * experts + ["police"] * police

    def _names(self, copies):
        names = (name for name, count in zip(self.kinds, copies, strict=False) for _ in range(count))
        return sorted(names, key=str.lower)
