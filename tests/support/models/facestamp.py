"""FaceStamp in plain Python, written from the rules and sharing no code with the engine.

`play()` is a generator: it yields (seat, question, legal moves) and is sent the move.
`chance` supplies every random outcome.
"""

from typing import NamedTuple

FULL_FACE = {"eye": 2, "ear": 2, "nose": 1, "mouth": 1}


class Card(NamedTuple):
    special: str  # "joker", "wink", "pustule" or nothing.
    marks: frozenset
    features: frozenset
    colours: frozenset


def read_cards(names):
    palette = {word for name in names for word in name.split()} - {*FULL_FACE, "+", "joker", "wink", "pustule"}
    cards = {}
    for name in names:
        first, *_, last = name.split()
        if last in ("wink", "pustule"):
            cards[name] = Card(last, frozenset(), frozenset(), frozenset([first]))
            continue
        joker = last == "joker"
        marks = [(colour, first) for colour in palette] if joker else [tuple(m.split()) for m in name.split(" + ")]
        colours, features = zip(*marks, strict=True)
        cards[name] = Card("joker" if joker else "", frozenset(marks), frozenset(features), frozenset(colours))
    return cards


class FaceStamp:
    def __init__(self, chance, num_players, first_player, max_turns, deck):
        self.chance, self.first_player, self.max_turns = chance, first_player, max_turns
        self.seats = range(num_players)
        self.cards = read_cards(deck)
        self.pile = [name for name, count in deck.items() for _ in range(count)]
        self.centre = []
        self.hands = [[] for _ in self.seats]
        self.faces = [dict.fromkeys(FULL_FACE, 0) for _ in self.seats]
        self.spots = [0 for _ in self.seats]
        self.turns = self.passes = 0
        self.winners = []
        self.history = []  # (seat, the top card that it faced, its card or "pass")
        self.last_reshuffle = (0, [])  # The length of the history then, and the hands.

    def play(self):
        seat = self.chance.starter(self.seats)
        assert self.first_player in (None, seat)
        for each in self.seats:
            self.hands[each] = [self.draw(each) for _ in range(5)]
        self.centre.append(self.draw("centre"))
        while True:
            yield from self.turn(seat)
            self.turns += 1
            self.winners = self.find_winners(seat)
            if self.winners:
                return
            while len(self.hands[seat]) < 5:
                self.hands[seat].append(self.draw(seat))
            if self.passes == len(self.seats):
                card = self.draw("centre")
                self.centre.append(card)
                self.passes = 0
            seat = (seat + 1) % len(self.seats)

    def turn(self, seat):
        name = yield seat, "play", {name for name in self.hands[seat] if self.fits(name)} or {"pass"}
        self.history.append((seat, self.centre[-1], name))
        if name == "pass":
            self.passes += 1
            return
        self.passes = 0
        card, top = self.cards[name], self.cards[self.centre[-1]]
        self.hands[seat].remove(name)
        self.centre.append(name)
        for feature in {feature for _, feature in card.marks & top.marks}:
            self.stamp(seat, feature)
        if card.special == "wink":
            feature = yield seat, "wink", {*self.missing(seat), "pass"}
            if feature != "pass":
                for each in self.seats:
                    self.stamp(each, feature)
        if card.special == "pustule":
            victim = yield seat, "pustule", set(self.seats)
            self.spots[victim] += 1

    def fits(self, name):
        card, top = self.cards[name], self.cards[self.centre[-1]]
        return "joker" in (card.special, top.special) or card.features & top.features or card.colours & top.colours

    def missing(self, seat):
        return [feature for feature, needed in FULL_FACE.items() if self.faces[seat][feature] < needed]

    def stamp(self, seat, feature):
        if feature in self.missing(seat):
            self.faces[seat][feature] += 1

    def draw(self, to):
        if not self.pile:
            self.pile, self.centre = self.centre[:-1], self.centre[-1:]
            self.last_reshuffle = len(self.history), [list(hand) for hand in self.hands]
        return self.chance.take(self.pile, to)

    def find_winners(self, seat):
        complete = [each for each in self.seats if self.faces[each] == FULL_FACE]
        if complete:
            return [seat] if seat in complete else complete
        if self.turns < self.max_turns:
            return []
        stamps = [sum(face.values()) for face in self.faces]
        return [each for each in self.seats if stamps[each] == max(stamps)]
