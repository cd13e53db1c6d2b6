"""BeffaBabbo in plain Python, written from the rules and sharing no code with the engine.

`play()` is a generator: it yields (seat, question, legal moves) and is sent the move.
`chance` supplies every random outcome.
"""

CIRCLE = ("Santa", "Befana", "Bunny", "Jack")
STOPPED_BY = {"bomb": "expert", "thief": "police"}


class Parcel(str):
    """A face-down card. Only the player that it came from knows it; `str(parcel)` is the card once shown."""

    def __new__(cls, card, origin):
        parcel = super().__new__(cls, card)
        parcel.origin = origin
        return parcel


def circle_from(character):
    start = CIRCLE.index(character)
    return CIRCLE[start:] + CIRCLE[:start]


def kind(card):
    return card.split()[-2] if " " in card else card


def value(card):
    return int(card.split()[-1])


class BeffaBabbo:
    def __init__(self, chance, num_players, characters, gifts, thief_attack, first_player, max_rounds, deck):
        assert num_players == len(characters)
        self.chance, self.players, self.gifts = chance, characters, gifts
        self.thief_attack, self.first_player, self.max_rounds = thief_attack, first_player, max_rounds
        self.deck = [name for name, count in (deck | {"gift": gifts}).items() for _ in range(count)]
        self.hands = {who: [] for who in CIRCLE}  # A dummy's stays empty.
        self.columns = {who: [None] * 4 for who in CIRCLE}
        self.defences = {(zone, who): [] for zone in ("open", "safe") for who in CIRCLE}
        self.won = dict.fromkeys(CIRCLE, 0)
        self.aside, self.couriers = [], []
        self.waiting = []  # (whose Safe zone, card), the newest last.
        self.round = 0
        self.first = self.at = self.thief = self.batch = None  # What onlookers can tell of the turn in progress.
        self.winners = []

    def play(self):
        first = self.chance.starter(CIRCLE)
        assert self.first_player in (None, first)
        while self.round < self.max_rounds and sum(self.won.values()) < self.gifts:
            self.round += 1
            self.first, order = first, circle_from(first)
            for who in order * 5:
                if who in self.players and self.deck:
                    self.hands[who].append(self.chance.take(self.deck, who))
            for row, who in enumerate(order):
                yield from self.place(who, row)
            for row in reversed(range(4)):
                for who in order:
                    yield from self.open(who, row)
            for standing in self.defences.values():
                self.aside += standing
                standing.clear()
            self.shuffle_in()
            first = order[1]
        self.winners = [index for index, who in enumerate(CIRCLE) if self.won[who] == max(self.won.values())]

    def ask(self, who, question, moves):
        return (yield self.players.index(who), question, set(moves))

    def offer(self, who, question, *kinds):
        """A window: the card played from hand, or None."""
        usable = [card for card in self.hands[who] if kind(card) in kinds]
        card = (yield from self.ask(who, question, [*usable, "pass"])) if usable else "pass"
        if card == "pass":
            return None
        self.hands[who].remove(card)
        return card

    def place(self, who, row):
        hand = self.hands[who]
        for done, column in enumerate(circle_from(who)):
            self.at = "placing", row, column
            if who not in self.players and self.deck:
                self.columns[column][row] = Parcel(self.chance.take(self.deck, column), who)
            elif hand:
                may_pass = column != who and len(hand) < 4 - done
                card = yield from self.ask(who, "place", hand + ["pass"] * may_pass)
                if card != "pass":
                    hand.remove(card)
                    self.columns[column][row] = Parcel(card, who)

    def open(self, who, row):
        self.at = "opening", row, who
        targets = [other for other in CIRCLE if other != who and any(self.columns[other])]
        if self.thief_attack and targets and (thief := (yield from self.offer(who, "attack", "thief"))):
            self.thief = thief
            target = yield from self.ask(who, "attack target", targets)
            self.thief = None
            self.strike(thief, "open", target)
        if not self.columns[who][row]:
            return
        yield from self.defend("open", who)
        card, self.columns[who][row] = self.columns[who][row], None
        yield from self.carry_out(str(card), "open", who)
        while self.waiting:
            yield from self.defend("safe", self.waiting[-1][0])
            owner, card = self.waiting.pop()
            yield from self.carry_out(str(card), "safe", owner)
        self.aside += self.couriers
        self.couriers = []

    def defend(self, zone, who):
        while card := (yield from self.offer(who, f"defend {zone}", "expert", "police")):
            self.defences[zone, who].append(card)

    def carry_out(self, card, zone, who):
        if card == "gift":
            self.won[who] += 1
        elif card in ("expert", "police"):
            self.defences[zone, who].append(card)
        elif kind(card) == "courier":
            yield from self.deliver(card, who)
        else:
            self.strike(card, zone, who)

    def strike(self, card, zone, who):
        self.aside.append(card)
        defence = STOPPED_BY[kind(card)]
        if defence in self.defences[zone, who]:
            self.defences[zone, who].remove(defence)
            self.aside.append(defence)
            return
        for parcel in [self.take_top(zone, who) for _ in range(value(card))]:
            if parcel == "gift" and kind(card) == "thief":
                self.won[card.split()[0]] += 1
            elif parcel:
                self.aside.append(parcel if kind(card) == "bomb" else str(parcel))

    def take_top(self, zone, who):
        if zone == "open":
            for row in reversed(range(4)):
                if card := self.columns[who][row]:
                    self.columns[who][row] = None
                    return card
            return None
        for place in reversed(range(len(self.waiting))):
            if self.waiting[place][0] == who:
                return self.waiting.pop(place)[1]
        if self.won[who]:
            self.won[who] -= 1
            return "gift"
        return None

    def deliver(self, courier, who):
        self.couriers.append(courier)
        self.shuffle_in()
        before = len(self.waiting)
        for fetched in range(value(courier)):
            self.batch = value(courier) - fetched, fetched
            piles = {other: self.hands[other] for other in CIRCLE if who in self.players} | {who: self.deck}
            sources = [source for source, pile in piles.items() if pile]
            if sources:
                source = sources[0] if len(sources) == 1 else (yield from self.ask(who, "fetch", sources))
                card = self.chance.take(piles[source], who)
                self.waiting.append((who, Parcel(card, "deck" if source == who else source)))
        self.batch = 0, len(self.waiting) - before
        while len(self.waiting) > before and (played := (yield from self.offer(who, "redirect", "courier"))):
            self.couriers.append(played)
            who = yield from self.ask(who, "redirect target", [other for other in CIRCLE if other != who])
            self.waiting[before:] = [(who, card) for _, card in self.waiting[before:]]
        self.batch = None

    def shuffle_in(self):
        self.deck += self.aside
        self.aside = []
