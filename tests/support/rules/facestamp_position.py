"""Lays out a FaceStamp position from the names of its cards."""

from collections import Counter

from ludogym.envs._states.saving import check_position
from ludogym.envs.authoring.record import copy_records, named
from ludogym.envs.authoring.table import Status
from ludogym.envs.facestamp.cards import DEFAULT_DECK, FEATURES
from ludogym.envs.facestamp.state import HAND, Phase
from ludogym.envs.game import Game
from ludogym.envs.setup import make_setup

FILLER = "brown pustule"  # Fills the hands. No other card is brown, so it fits on nothing but a joker.


class Position:
    """Seat 0 is to play. Cards that are not named are in the draw pile or, if `pile` is named, under the top card."""

    def __init__(self, top, *hands, players=2, faces=(), pile=None, turns=0, seed=0, **options):
        hands = [[*hand, *[FILLER] * (HAND - len(hand))] for hand in [*hands, *[[]] * (players - len(hands))]]
        placed = Counter([top, *(card for hand in hands for card in hand), *(pile or [])])
        deck = Counter(DEFAULT_DECK) | placed
        rest = list((deck - placed).elements())
        pile, centre = (rest, [top]) if pile is None else (pile, [*rest, top])

        setup = make_setup("facestamp", num_players=len(hands), deck=deck, **options)
        self.game, kind = Game(setup, copy_records(setup.blank)), setup.kinds.index
        self.state = state = named(self.game.states)
        state.status, state.phase, state.dealt = Status.ASKING, Phase.PLAY, HAND * len(hands)
        state.top, state.turns, state.pile_size, state.rng = kind(top), turns, len(pile), seed
        state.hand[: len(hands)] = [[kind(card) for card in hand] for hand in hands]
        state.pile[:] = [kind(card) for card in pile] + [0] * (len(state.pile) - len(pile))
        state.centre[: len(setup.kinds)] = [centre.count(card) for card in setup.kinds]
        for seat, face in enumerate(faces):
            state.face[seat] = [face.split().count(feature) for feature in FEATURES]
            state.stamps[seat] = len(face.split())
        check_position(setup, self.game.states)

    @property
    def choices(self):
        return {self.game.describe(action) for action in self.game.legal_actions()}

    def do(self, *moves):
        for move in moves:
            self.game.step({self.game.describe(action): action for action in self.game.legal_actions()}[move])
            check_position(self.game.setup, self.game.states)
        return self

    @property
    def player(self):
        return self.game.current_player

    @property
    def top(self):
        return self.game.setup.kinds[self.state.top]

    @property
    def faces(self):
        faces = self.state.face[: self.game.num_players]
        return [
            " ".join(name for name, count in zip(FEATURES, face, strict=True) for _ in range(count)) for face in faces
        ]

    @property
    def spots(self):
        return self.state.spots[: self.game.num_players].tolist()

    @property
    def winners(self):
        return self.game.shares().nonzero()[0].tolist()

    def hand(self, seat):
        """The cards that are not fillers."""
        return sorted(
            name for card in self.state.hand[seat] if card >= 0 and (name := self.game.setup.kinds[card]) != FILLER
        )
