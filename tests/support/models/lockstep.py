"""Runs a model beside the engine. The model takes nothing from the engine but the outcomes of chance."""

from collections import deque

from support.models.beffababbo import CIRCLE, BeffaBabbo, circle_from
from support.models.facestamp import FULL_FACE, FaceStamp

from ludogym.envs.beffababbo import state as beffababbo
from ludogym.envs.facestamp import state as facestamp
from ludogym.envs.game import Game

EVENT_FIELDS = ["event", "event_who", "event_card", "event_where"]


class Chance:
    """Hands the engine's random outcomes to the model, which must ask for each, in order, from a pile that has it."""

    def __init__(self):
        self.first, self.cards = None, deque()

    def starter(self, choices):
        return choices[self.first]

    def take(self, pile, to):
        assert self.cards, f"the engine drew no card for {to}"
        card, went_to = self.cards.popleft()
        assert went_to == to, f"{card} went to {went_to}, not to {to}"
        assert card in pile, f"{card} is not among {sorted(pile)}"
        pile.remove(card)
        return card


class Lockstep:
    """One game on both sides. After every move they must agree on the seat, the legal moves, the table, the result."""

    def __init__(self, setup, seed):
        self.setup, self.kinds, self.chance = setup, setup.kinds, Chance()
        self.model = self.MODEL(self.chance, **setup.options)
        self.game, positions = Game.deal_traced(setup, seed)
        self.fields = {name: self.game.states[name] for name in self.game.states.dtype.names}
        self.moves = self.model.play()
        self.follow(positions, None)

    def step(self, action):
        move = self.move(action)
        self.follow(self.game.step_traced(action), move)

    def follow(self, positions, move):
        for position in positions:
            states = position.states
            self.hear(*[states[name].item() for name in EVENT_FIELDS])
        try:
            self.seat, self.question, legal = self.moves.send(move)
        except StopIteration:
            self.seat, self.question, legal = None, None, set()
        assert not self.chance.cards, f"the engine drew too many cards: {self.chance.cards}"
        assert self.game.current_player == self.seat
        moves = [self.move(action) for action in self.game.legal_actions()]
        assert set(moves) == legal and len(moves) == len(legal), f"engine: {moves}, model: {legal}"
        for name, (engine, model) in self.tables().items():
            assert engine == model, f"{name}: the engine has {engine}, the model {model}"
        if self.seat is None:
            winners, sides = self.model.winners, range(len(self.setup.sides))
            assert self.game.shares().tolist() == [(side in winners) / len(winners) for side in sides]

    def read(self, name):
        return self.fields[name][0].tolist()

    def counts(self, cards):
        counts = dict.fromkeys(self.kinds, 0)
        for card in cards:
            counts[card] += 1
        return list(counts.values())


class FaceStampLockstep(Lockstep):
    MODEL = FaceStamp
    STARTED, TURNED_UP = facestamp.Event.STARTED.value, facestamp.Event.TURNED_UP.value
    TO_A_HAND = (facestamp.Event.DEALT.value, facestamp.Event.DREW.value)

    def hear(self, event, who, card, where):
        if event in self.TO_A_HAND:
            self.chance.cards.append((self.kinds[card], who))
        elif event == self.TURNED_UP:
            self.chance.cards.append((self.kinds[card], "centre"))
        elif event == self.STARTED:
            self.chance.first = who

    def move(self, action):
        places = action - len(self.kinds) - len(FULL_FACE)
        if 0 <= places < self.setup.num_players:
            return (self.seat + places) % self.setup.num_players
        return self.setup.actions[action]

    def tables(self):
        model, read, kinds, seats = self.model, self.read, self.kinds, self.setup.num_players
        hands = [sorted([kinds[card] for card in hand if card >= 0]) for hand in read("hand")[:seats]]
        return {
            "hands": (hands, [sorted(hand) for hand in model.hands]),
            "top card": (kinds[read("top")], model.centre[-1]),
            "centre": (read("centre")[: len(kinds)], self.counts(model.centre)),
            "draw pile": (read("pile_size"), len(model.pile)),
            "faces": (read("face")[:seats], [list(face.values()) for face in model.faces]),
            "spots": (read("spots")[:seats], model.spots),
            "turns": (read("turns"), model.turns),
        }


class BeffaBabboLockstep(Lockstep):
    MODEL = BeffaBabbo
    ROUND, DEALT, PLACED, FETCHED = (beffababbo.Event[name].value for name in ("ROUND", "DEALT", "PLACED", "FETCHED"))

    def hear(self, event, who, card, where):
        if event == self.DEALT:
            self.chance.cards.append((self.kinds[card], CIRCLE[who]))
        elif event == self.FETCHED or (event == self.PLACED and CIRCLE[who] not in self.model.players):
            self.chance.cards.append((self.kinds[card], CIRCLE[where]))
        elif event == self.ROUND and self.chance.first is None:
            self.chance.first = who

    def move(self, action):
        name = self.setup.actions[action]
        if "character" not in name:
            return name
        character = circle_from(self.model.players[self.seat])[int(name[-1]) if "+" in name else 0]
        return f"{character} thief {name.split()[1]}" if name.startswith("thief") else character

    def tables(self):
        model, read, kinds = self.model, self.read, self.kinds
        count, names = len(kinds), [*kinds, None]  # An empty slot is -1.
        waiting = [self.fields[name][0, : read("num_waiting")].tolist() for name in ("waiting_zone", "waiting")]
        standing = [[cards.count("expert"), cards.count("police")] for cards in model.defences.values()]
        aside = [sum(copies) for copies in zip(*self.fields["aside"][0, :, :count].tolist(), strict=True)]
        return {
            "hands and deck": (
                self.fields["cards"][0, :, :count].tolist(),
                [self.counts(cards) for cards in (*model.hands.values(), model.deck)],
            ),
            "columns": ([[names[card] for card in column] for column in read("parcel")], list(model.columns.values())),
            "defences": (read("defences"), [standing[:4], standing[4:]]),
            "gifts": (read("won"), list(model.won.values())),
            "waiting": ([(CIRCLE[zone], kinds[card]) for zone, card in zip(*waiting, strict=True)], model.waiting),
            "set aside": (aside, self.counts(model.aside)),
            "couriers out": (read("couriers_out")[:count], self.counts(model.couriers)),
            "round": ((read("round_number"), CIRCLE[read("first")]), (model.round, model.first)),
        }


def lockstep(setup, seed):
    return {"facestamp": FaceStampLockstep, "beffababbo": BeffaBabboLockstep}[setup.game](setup, seed)
