"""FaceStamp's table: the faces in a row, the two piles, and the viewer's hand."""

from collections.abc import Iterator
from dataclasses import replace

from ludogym.envs.authoring.table import NO_CARD
from ludogym.envs.facestamp.cards import FEATURES, Type, parse_card
from ludogym.envs.facestamp.picture_art import SPOT, card_back, card_front, face, feature
from ludogym.envs.facestamp.picture_guide import GUIDE
from ludogym.envs.facestamp.state import FULL_FACE, HAND, NUM_FEATURES, STAMPS_TO_WIN, Event, Phase, State
from ludogym.envs.pictures.scene import (
    GOLD,
    INK,
    ONLOOKER,
    PAPER,
    WHITE,
    Group,
    Look,
    Point,
    Scene,
    Shape,
    Text,
    at,
    box,
    disc,
    fitted,
    mix,
)
from ludogym.envs.pictures.widgets import crown, glow, has_won, in_hand, latest_event, pile, spread, tag
from ludogym.envs.setup import Setup

__all__ = ["GUIDE", "draw"]

FELT = "#1f6f78"
PANEL_Y, PANEL_H = 122, 220
PILES_Y, HAND_Y = 326, 520


def draw(setup: Setup, state: State, look: Look) -> Scene:
    table = _Table(setup, state, look)
    shapes = (*map(table.panel, range(setup.num_players)), *table.hand(), *table.piles(), *table.wink_choices())
    return Scene(*look.size, FELT, shapes)


class _Table:
    def __init__(self, setup: Setup, state: State, look: Look) -> None:
        self.setup = setup
        self.state = state
        self.look = look
        self.event = latest_event(state)
        self.cards = [parse_card(name) for name in setup.kinds]
        plain = {card.colour for card in self.cards if card.colour >= 0}
        self.colours = tuple(sorted(plain | {colour for card in self.cards for _, colour in card.marks}))
        self.width = look.size[0]
        self.pitch = min(260, (self.width - 8) / setup.num_players)
        self.winking = bool(look.choices) and state.phase == Phase.WINK
        # An event belongs to the seat that made it, though the turn may have moved on.
        by_a_seat = self.event not in (0, Event.DEALT, Event.TURNED_UP, Event.RESHUFFLED)
        self.active = int(state.event_who if by_a_seat else state.player) if look.awaited is None else look.awaited
        self.holder = self.active if look.viewer is None else look.viewer
        self.top_at = (54 if look.narrow and self.winking else self.width / 2, PILES_Y)
        self.pile_at = (self.width / 2 - (130 if look.narrow else 190), PILES_Y)

    def front(self, kind: int) -> Group:
        return card_front(self.cards[kind], self.colours)

    def held_by(self, seat: int) -> list[int]:
        return sorted(int(card) for card in self.state.hand[seat] if card != NO_CARD)

    def panel_at(self, seat: int) -> Point:
        return self.width / 2 + (seat - (self.setup.num_players - 1) / 2) * self.pitch, PANEL_Y

    def fresh_stamps(self, seat: int) -> int:
        state = self.state
        if self.event == Event.PLAYED and state.event_who == seat:
            return int(state.event_detail)
        return 1 << int(state.event_where) if self.event == Event.WINKED and state.event_detail >> seat & 1 else 0

    def panel(self, seat: int) -> Group:
        state = self.state
        look = self.look
        name = self.setup.sides[seat]
        width = self.pitch - (8 if look.narrow else 16)
        action = look.offered(len(self.cards) + NUM_FEATURES + (seat - state.player) % self.setup.num_players)
        lit = has_won(state, seat) if state.winners else seat == self.active
        size = min(0.84, (width - 4) / 142)
        spots = int(state.spots[seat])
        portrait = face(seat, state.face[seat].tolist(), spots, self.fresh_stamps(seat))
        spotted = self.event == Event.SPOTTED and state.event_where == seat
        label = look.labels[seat] if look.labels else "you" if seat == look.viewer else ""
        pip = min(17, (width - 8) / STAMPS_TO_WIN)
        shapes: list[Shape] = [
            box(0, 0, width, PANEL_H, 16, PAPER if lit or action is not None else mix(PAPER, FELT, 0.25)),
            replace(portrait, y=0, scale=size, effect="nod" if spotted else ""),
            box(0, -94, width - 8, 25, 12, INK if lit else None),
            fitted(name, 0, -94, 19, width - 14, WHITE if lit else INK),
            fitted(label, 0, -72, 13, width - 8),
            *(
                disc((index - 2.5) * pip, 58, pip * 0.36, GOLD if index < state.stamps[seat] else WHITE, INK, 1.5)
                for index in range(STAMPS_TO_WIN)
            ),
        ]
        hand = self.held_by(seat)
        step = min(33, (width - 34) / (HAND - 1))
        for index, kind in enumerate(hand):
            card = self.front(kind) if look.viewer in (None, seat) else card_back()
            shapes.append(replace(card, x=(index - (len(hand) - 1) / 2) * step, y=87, scale=0.27))
        if spots:
            shapes.append(tag(width / 2 - 22, 38, f"x{spots}", 11, SPOT, WHITE))
        if has_won(state, seat):
            shapes.append(crown(-38 * size, -50 * size, size))
        if action is not None:
            shapes.insert(0, glow(width - 4, PANEL_H - 4))
        stamps = ", ".join(f"{state.face[seat, at]} of {full} {FEATURES[at]}" for at, full in enumerate(FULL_FACE))
        return Group(tuple(shapes), *self.panel_at(seat), action=action, label=f"{name}: {stamps}; spots: {spots}")

    def piles(self) -> Iterator[Shape]:
        state = self.state
        pale = mix(FELT, WHITE, 0.85)
        if not (self.look.narrow and self.winking):
            stack = pile(card_back(), state.pile_size, FELT)
            yield Group((stack,), *self.pile_at, 0.75, effect="nod" if self.event == Event.RESHUFFLED else "")
            yield Text(f"{state.pile_size} to draw", self.pile_at[0], PILES_Y + 72, 15, pale)
        size = int(state.centre.sum())
        scale = 0.85 if self.look.narrow and self.winking else 1.1
        yield at(*self.top_at, pile(at(0, 0), size, FELT), scale=scale)
        if size:
            origin: Point | None = self.pile_at if self.event == Event.TURNED_UP else None
            if self.event == Event.PLAYED:
                mine = state.event_who == self.look.viewer
                origin = (self.width / 2, HAND_Y) if mine else self.panel_at(state.event_who)
            yield replace(self.front(state.top), x=self.top_at[0], y=PILES_Y, scale=scale, origin=origin)
            if not state.winners and not (self.look.choices and state.phase != Phase.PLAY):
                x = self.top_at[0] + 74
                yield from (
                    Text(word, x, PILES_Y + y, 17, pale, "start") for word, y in (("Match", -11), ("this card", 11))
                )

    def wink_choices(self) -> Iterator[Shape]:
        left, size = (142, 0.7) if self.look.narrow else (self.width / 2 + 120, 0.95)
        missing = [which for which in range(NUM_FEATURES) if len(self.cards) + which in self.look.choices]
        for place, which in enumerate(missing):
            tile = box(0, 0, 80, 100, 12, PAPER, INK, 2.5), at(0, -12, feature(which)), Text(FEATURES[which], 0, 34, 17)
            yield Group(
                (glow(80, 100), *tile), left + place * 102 * size, PILES_Y, size, action=len(self.cards) + which
            )

    def would_stamp(self, kind: int) -> bool:
        if self.cards[kind].type == Type.WINK:
            return True
        marks = self.setup.kit["marks"][0]
        shared = int(marks[kind] & marks[self.state.top])
        matched = {bit % NUM_FEATURES for bit in range(shared.bit_length()) if shared >> bit & 1}
        return any(self.state.face[self.holder, which] < FULL_FACE[which] for which in matched)

    def hand(self) -> Iterator[Shape]:
        look = self.look
        state = self.state
        yield box(self.width / 2, HAND_Y - 11, min(self.width - 8, 680), 172, 18, mix(FELT, INK, 0.3))
        pale = mix(FELT, WHITE, 0.7)
        if self.holder == ONLOOKER:
            yield Text("All hands are hidden", self.width / 2, HAND_Y - 11, 18, pale)
            return
        name = self.setup.sides[self.holder]
        if look.narrow:
            yield fitted(f"{name}'s hand", self.width / 2, HAND_Y - 78, 15, 360, pale)
        else:
            yield from (fitted(f"{name}'s", 72, HAND_Y - 22, 19, 124, pale), Text("hand", 72, HAND_Y + 2, 19, pale))
        asked = bool(look.choices) and state.phase == Phase.PLAY
        hand = self.held_by(self.holder)
        scale, places = spread(HAND, self.width - 12, 152)
        drawn = self.event in (Event.DREW, Event.DEALT) and state.event_who == self.holder
        new = hand.index(state.event_card) if drawn else None
        for index, (kind, (x, _)) in enumerate(zip(hand, places, strict=False)):
            action = look.offered(kind)
            hint = [tag(0, -68, "stamp!", 17)] if action is not None and self.would_stamp(kind) else []
            card = in_hand(self.front(kind), self.width / 2 + x, HAND_Y - 4, scale, action, asked, *hint)
            yield replace(card, origin=self.pile_at if index == new else None)
