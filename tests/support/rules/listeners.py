"""Rebuilds the table from one seat's events, knowing nothing but their names and the pages' tables of them.

Sides count from the seat. `seen` is the same table read from the true state, with what the seat may not know left out.
"""

from collections import Counter

FEATURES, CIRCLE, DECK, WON, HIDDEN = 4, 4, 4, 5, "?"
OPEN, SAFE = 0, 1


def bits(number):
    return [place for place in range(8) if number >> place & 1]


class Listener:
    def __init__(self, setup, seat):
        self.setup, self.seat, self.heard = setup, seat, 0
        self.hand, self.sizes = Counter(), Counter()

    def catch_up(self, history):
        for event, who, card, where, detail in history[self.heard :].tolist():
            self.hear(self.setup.events[event], who, self.name(card), where, detail)
        self.heard = len(history)

    def name(self, card):
        return HIDDEN if card < 0 else self.setup.actions[card]

    def gain(self, who, card, copies):
        self.sizes[who] += copies
        if who == 0:
            self.hand[card] += copies


class FaceStampListener(Listener):
    def __init__(self, setup, seat):
        super().__init__(setup, seat)
        self.centre, self.faces, self.spots = [], Counter(), Counter()

    def hear(self, event, who, card, where, detail):
        if event in ("dealt", "drew"):
            self.gain(who, card, 1)
        elif event == "turned_up":
            self.centre.append(card)
        elif event == "played":
            self.gain(who, card, -1)
            self.centre.append(card)
            self.faces.update((who, feature) for feature in bits(detail))
        elif event == "winked":
            self.faces.update((other, where) for other in bits(detail))
        elif event == "spotted":
            self.spots[where] += 1
        elif event == "reshuffled":
            del self.centre[:-1]

    def table(self):
        return self.hand, self.sizes, self.centre[-1], Counter(self.centre), self.faces, self.spots

    def seen(self, state):
        kinds, count = self.setup.kinds, self.setup.num_players
        seats = list(enumerate((self.seat + places) % count for places in range(count)))
        hands, faces = state["hand"].tolist(), state["face"].tolist()
        return (
            Counter(kinds[card] for card in hands[self.seat] if card >= 0),
            Counter({at: sum(card >= 0 for card in hands[seat]) for at, seat in seats}),
            kinds[state["top"]],
            Counter(dict(zip(kinds, state["centre"].tolist(), strict=False))),
            Counter({(at, feature): faces[seat][feature] for at, seat in seats for feature in range(FEATURES)}),
            Counter({at: int(state["spots"][seat]) for at, seat in seats}),
        )


class BeffaBabboListener(Listener):
    def __init__(self, setup, seat):
        super().__init__(setup, seat)
        self.me = setup.seat_sides[seat]
        self.players = {(side - self.me) % CIRCLE for side in setup.seat_sides}
        self.parcels, self.waiting, self.guards, self.won = {}, [], Counter(), Counter()
        self.acting, self.batch = None, 0

    def hear(self, event, who, card, where, detail):
        if event == "dealt":
            self.gain(who, card, 1)
        elif event in ("placed", "played", "defended", "fetched") and who in self.players:
            self.gain(who, card, -1)
        if event == "placed":
            self.parcels[where, detail] = card
        elif event == "attacked":
            self.acting = card
        elif event == "defended":
            self.guards[detail, where, card] += 1
        elif event == "turned":
            self.turn(card, where, SAFE if detail == CIRCLE else OPEN)
        elif event == "blocked":
            self.guards[detail, where, "expert" if card.startswith("bomb") else "police"] -= 1
        elif event in ("bombed", "stolen"):
            self.take(who, where, detail)
            if event == "stolen" and card == "gift":
                self.won[0 if "own" in self.acting else int(self.acting[-1])] += 1
        elif event == "reshuffled":
            self.batch = 0
        elif event == "fetched":
            self.waiting.append((where, card))
            self.batch += 1
        elif event == "redirected":
            self.waiting[-self.batch :] = [(where, card) for _, card in self.waiting[-self.batch :]]
        elif event == "cleared":
            self.guards.clear()

    def turn(self, card, where, zone):
        self.take(None, where, zone)
        self.acting = card
        self.won[where] += card == "gift"
        self.guards[zone, where, card] += card in ("expert", "police")

    def take(self, origin, where, zone):
        if origin == WON:
            self.won[where] -= 1
        elif zone == OPEN:
            del self.parcels[max(slot for slot in self.parcels if slot[0] == where)]
        else:
            del self.waiting[max(at for at, parcel in enumerate(self.waiting) if parcel[0] == where)]

    def table(self):
        return self.hand, self.sizes, self.parcels, self.waiting, self.guards, self.won

    def seen(self, state):
        me, sides = self.me, self.setup.sides
        circle = list(enumerate((me + places) % CIRCLE for places in range(CIRCLE)))

        def name(kind, origin=me):
            *owner, _, value = words = ["", *self.setup.kinds[kind].split()]
            if origin != me or "thief" not in words:
                return self.setup.kinds[kind] if origin == me else HIDDEN
            places = (sides.index(owner[1]) - me) % CIRCLE
            return f"thief {value} of {f'character +{places}' if places else 'own character'}"

        waiting = [
            state[field][: state["num_waiting"]].tolist() for field in ("waiting_zone", "waiting", "waiting_origin")
        ]
        guards = state["defences"].tolist()
        return (
            Counter({name(kind): copies for kind, copies in enumerate(state["cards"][me].tolist()) if copies}),
            Counter({at: int(state["num_cards"][side]) for at, side in circle}),
            {
                (at, row): name(card, (state["first"] + row) % CIRCLE)
                for at, side in circle
                for row, card in enumerate(state["parcel"][side].tolist())
                if card >= 0
            },
            [((zone - me) % CIRCLE, name(card, origin)) for zone, card, origin in zip(*waiting, strict=True)],
            Counter(
                {
                    (zone, at, card): guards[zone][side][index]
                    for zone in (OPEN, SAFE)
                    for at, side in circle
                    for index, card in enumerate(("expert", "police"))
                }
            ),
            Counter({at: int(state["won"][side]) for at, side in circle}),
        )


def listener(setup, seat):
    return {"facestamp": FaceStampListener, "beffababbo": BeffaBabboListener}[setup.game](setup, seat)
