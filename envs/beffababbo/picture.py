"""BeffaBabbo's table: four columns of Safe zone, character and Open zone, beside the piles and over the hand.

Who was asked last, and about what, would betray a window. So `player` and `phase` are read only for a viewer who is
asked.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ludogym.envs.authoring.record import named
from ludogym.envs.authoring.table import NO_CARD, NOBODY
from ludogym.envs.authoring.words import count_of
from ludogym.envs.beffababbo.cards import CHARACTERS, Card, Type, parse_card
from ludogym.envs.beffababbo.picture_art import PAINTS, blast, card_back, card_front, emblem, parcel, portrait
from ludogym.envs.beffababbo.picture_guide import GUIDE
from ludogym.envs.beffababbo.rules import current_column
from ludogym.envs.beffababbo.state import CIRCLE, DECK, GIFT, OPEN, ROWS, SAFE, SHOWN, Event, Phase, State
from ludogym.envs.beffababbo.text import knows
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
from ludogym.envs.pictures.widgets import (
    CARD_H,
    CARD_W,
    counter,
    crown,
    glow,
    has_won,
    in_hand,
    latest_event,
    pile,
    spread,
    tag,
)
from ludogym.envs.setup import Setup

__all__ = ["GUIDE", "draw"]

NIGHT = "#27305c"
PALE = mix(NIGHT, WHITE, 0.8)
MOST_WAITING = 6  # Face-down parcels drawn in a Safe zone. A counter stands for the rest.
_TARGETING = (Phase.ATTACK_TARGET, Phase.FETCH, Phase.REDIRECT_TARGET)


@dataclass(frozen=True)
class _Spacing:
    """Where things go on one kind of screen. Heights are centres."""

    left: float
    pitch: float
    safe: float
    character: float
    open_label: float
    first_row: float
    row_pitch: float
    hand: float
    hand_height: float
    deck: Point
    aside: Point
    at_work: Point
    pile_scale: float


_WIDE = _Spacing(154, 200, 50, 130, 188, 230, 53, 515, 160, (76, 140), (76, 272), (76, 390), 0.66)
_NARROW = _Spacing(2, 99, 105, 187, 248, 285, 46, 527, 138, (170, 32), (268, 32), (368, 32), 0.36)


def draw(setup: Setup, state: State, look: Look) -> Scene:
    table = _Table(setup, state, look)
    shapes = (*table.piles(), *map(table.column, range(CIRCLE)), *table.hands(), *table.parcels(), *table.news())
    return Scene(*look.size, NIGHT, shapes)


class _Table:
    def __init__(self, setup: Setup, state: State, look: Look) -> None:
        self.setup = setup
        self.state = state
        self.look = look
        self.event = latest_event(state)
        self.cards = [parse_card(name) for name in setup.kinds]
        self.spacing = spacing = _NARROW if look.narrow else _WIDE
        self.width = look.size[0]
        self.room = spacing.pitch - (5 if look.narrow else 12)
        self.slot = (self.room - (8 if look.narrow else 24), spacing.row_pitch - 7)
        self.phase = state.phase if look.choices else None
        self.me = int(state.side[state.player]) if look.choices else NOBODY

    def sees(self, origin: int) -> bool:
        return origin == SHOWN if self.look.viewer == ONLOOKER else knows(self.state, self.look.viewer, origin)

    def x(self, character: int) -> float:
        return self.spacing.left + (int(character) + 0.5) * self.spacing.pitch

    def slot_at(self, character: int, row: int) -> Point:
        return self.x(character), self.spacing.first_row + int(row) * self.spacing.row_pitch

    def holder_at(self, holder: int) -> Point:
        return self.spacing.deck if holder == DECK else (self.x(holder), self.spacing.character)

    def top_of(self, zone: int, character: int, taken: bool = False) -> Point:
        """The top of a zone's pile, or about where the card that was just taken from it lay."""
        if zone == SAFE:
            return self.x(character), self.spacing.safe + 12
        filled = [row for row in range(ROWS) if self.state.parcel[character, row] != NO_CARD]
        return self.slot_at(character, max(0, min(ROWS - 1, max(filled, default=-1) + taken)))

    def in_focus(self) -> int:
        """The character whose turn it is, as all can tell."""
        state = self.state
        if self.look.awaited is not None:
            return int(state.side[self.look.awaited])
        if self.event in (Event.ROUND, Event.DEALT, Event.CLEARED) or state.winners:
            return NOBODY
        if self.event in (Event.PLACED, Event.LEFT_EMPTY):
            return int(state.event_who)
        return int(current_column(state) if state.opening else (state.first + state.row) % CIRCLE)

    def piles(self) -> Iterator[Shape]:
        state = self.state
        spacing = self.spacing
        narrow = self.look.narrow
        x, y = (10.0, 22.0) if narrow else (spacing.deck[0], 28.0)
        anchor = "start" if narrow else "middle"
        left = state.gifts - state.won.sum()
        yield fitted(f"Round {state.round_number}", x, y, 20 if narrow else 24, 130, WHITE, anchor)
        yield Text(f"{count_of(left, 'gift')} left", x, y + 25, 14 if narrow else 15, PALE, anchor)
        fetch = self.look.offered(len(self.cards))
        piles = [
            ("Deck", state.num_cards[DECK], spacing.deck, fetch),
            ("Aside", state.aside_size.sum(), spacing.aside, None),
        ]
        for name, size, (x, y), action in piles:
            stack = pile(card_back(), size, NIGHT)
            shapes = (stack,) if action is None else (glow(CARD_W + 14, CARD_H + 14), stack)
            yield Group(shapes, x, y, spacing.pile_scale, action=action)
            if narrow:
                yield from (
                    Text(name, x + 26, y - 9, 13, PALE, "start"),
                    Text(str(size), x + 26, y + 9, 17, WHITE, "start"),
                )
            else:
                yield Text(f"{name}: {size}", x, y + 63, 15, PALE)
        working = [kind for kind in range(len(self.cards)) for _ in range(state.couriers_out[kind])][-2:]
        for depth, kind in enumerate([*working, *([] if state.acting == NO_CARD else [state.acting])]):
            x, y = spacing.at_work
            yield replace(card_front(self.cards[kind]), x=x, y=y, scale=spacing.pile_scale * 0.9, turn=8 * depth - 8)

    def column(self, character: int) -> Group:
        state = self.state
        look = self.look
        spacing = self.spacing
        room = self.room
        paint = PAINTS[character]
        name = CHARACTERS[character]
        lit = character == self.in_focus() or has_won(state, character)
        top, bottom = spacing.safe - 42, spacing.first_row + (ROWS - 0.5) * spacing.row_pitch + 3
        places = (character - self.me) % CIRCLE
        action = look.offered(len(self.cards) + places) if places else None
        open_top = spacing.open_label - 15
        shapes: list[Shape] = [
            box(0, (top + bottom) / 2, room, bottom - top, 14, mix(NIGHT, paint, 0.75 if lit else 0.3)),
            box(0, (open_top + bottom) / 2 - 1, room - 4, bottom - open_top - 2, 12, mix(NIGHT, WHITE, 0.09)),
            *self.safe_zone(character),
            *self.nameplate(character),
            *self.defences(OPEN, character, spacing.open_label),
        ]
        for row in range(ROWS):
            shapes.append(box(0, self.slot_at(character, row)[1], *self.slot, 7, None, mix(NIGHT, WHITE, 0.2), 1.5))
        if action is not None:
            shapes.append(box(0, (top + bottom) / 2, room, bottom - top, 14, None, GOLD, 5))
        label = f"{name}: {count_of(state.won[character], 'gift')}, {count_of(state.num_cards[character], 'card')}"
        return Group(tuple(shapes), self.x(character), action=action, label=label)

    def safe_zone(self, character: int) -> Iterator[Shape]:
        state = self.state
        y = self.spacing.safe
        room = self.room
        yield box(0, y - 1, room - 4, 78, 12, PAPER)
        yield from self.defences(SAFE, character, y - 27)
        gained = self.event == Event.TURNED and state.event_where == character
        if self.event == Event.STOLEN:
            gained = self.cards[state.acting].owner == character
        score = at(-19, 0, emblem(Card(Type.GIFT)), scale=0.56), fitted(str(state.won[character]), 21, 1, 32, 42)
        crowded = not self.look.narrow and character in state.waiting_zone[: state.num_waiting]
        yield Group(score, -44 if crowded else 0, y + 11, effect="pop" if gained and state.event_card == GIFT else "")

    def defences(self, zone: int, character: int, y: float) -> Iterator[Shape]:
        """The zone's name, which on a narrow screen gives way to the defences that stand there."""
        standing = [(kind, copies) for kind, copies in enumerate(self.state.defences[zone, character], 1) if copies]
        if not (standing and self.look.narrow):
            x, anchor = (12 - self.room / 2, "start") if standing else (0, "middle")
            name, ink = ("Safe zone", mix(INK, PAPER, 0.25)) if zone == SAFE else ("Open zone", PALE)
            yield Text(name, x, y, 13, ink, anchor)
        laid = self.event == Event.DEFENDED and (self.state.event_who, self.state.event_detail) == (character, zone)
        for index, (kind, copies) in enumerate(standing):
            card = self.cards[kind]
            shapes: list[Shape] = [disc(0, 0, 17, WHITE, INK, 1.5), at(0, 0, emblem(card), scale=0.43)]
            shapes += [counter(15, 8, copies, 8)] if copies > 1 else []
            x = (index - (len(standing) - 1) / 2) * 42 + (0 if self.look.narrow else 46)
            effect = "pop" if laid and self.state.event_card == kind else ""
            yield Group(tuple(shapes), x, y, label=f"{copies} {card.name}", effect=effect)

    def nameplate(self, character: int) -> Iterator[Shape]:
        state = self.state
        look = self.look
        y = self.spacing.character
        seat = int(state.seat[character])
        who = "dummy" if seat == NOBODY else look.labels[seat] if look.labels else f"seat {seat}"
        who = "you" if seat != NOBODY and seat == look.viewer and not look.labels else who
        face_at, scale = ((-12, y - 14), 0.56) if look.narrow else ((-50, y + 1), 0.8)
        yield at(*face_at, portrait(character), scale=scale)
        if look.narrow:
            yield from (Text(CHARACTERS[character], 0, y + 21, 16, WHITE), fitted(who, 0, y + 37, 12, 88, WHITE))
        else:
            yield Text(CHARACTERS[character], -6, y - 22, 21, WHITE, "start")
            yield fitted(who, -6, y, 14, 96, WHITE, "start")
        if seat != NOBODY:
            held = int(state.num_cards[character])
            if look.narrow:
                yield at(31, y - 14, box(0, 0, 22, 29, 4, PAPER, INK, 1.5), fitted(str(held), 0, 0, 15, 20))
            else:
                yield at(2, y + 23, card_back(), scale=0.16)
                yield Text(count_of(held, "card"), 16, y + 23, 14, WHITE, "start")
        if has_won(state, character):
            yield crown(face_at[0] - 16 * scale, face_at[1] - 40 * scale, scale)

    def parcels(self) -> Iterator[Shape]:
        """These lie over the columns, so that one in flight is never behind another column."""
        state = self.state
        for character in range(CIRCLE):
            for row in range(ROWS):
                kind = state.parcel[character, row]
                origin = int(state.first + row) % CIRCLE
                if kind != NO_CARD:
                    new = self.event == Event.PLACED and (state.event_where, state.event_detail) == (character, row)
                    x, y = self.slot_at(character, row)
                    wrapped = parcel(origin, self.cards[kind] if self.sees(origin) else None, *self.slot)
                    yield replace(wrapped, x=x, y=y, origin=self.holder_at(origin) if new else None)
            yield from self.waiting(character)
        if self.phase == Phase.PLACE:
            x, y = self.slot_at(current_column(state), state.row)
            yield Group((box(0, 0, *self.slot, 7, GOLD), Text("here", 0, 0, 18)), x, y, effect="nod")
        elif self.phase in (Phase.DEFEND_OPEN, Phase.DEFEND_SAFE):
            x, y = self.top_of(state.zone, state.target)
            yield tag(x, y + self.slot[1] / 2 + 4, "turns next", 12)

    def waiting(self, character: int) -> Iterator[Shape]:
        state = self.state
        narrow = self.look.narrow
        places = [place for place in range(state.num_waiting) if state.waiting_zone[place] == character]
        x = self.x(character) + (-28 if narrow else 24)
        y = self.spacing.safe + 12
        shown = places[-MOST_WAITING:]
        for index, place in enumerate(shown):
            origin = int(state.waiting_origin[place])
            source = None
            if self.event == Event.FETCHED and place == state.num_waiting - 1:
                source = self.holder_at(origin)
            elif self.event == Event.REDIRECTED and place >= state.num_waiting - state.batch:
                source = self.top_of(SAFE, state.event_who)
            wrapped = parcel(origin, self.cards[state.waiting[place]] if self.sees(origin) else None, 40, 40)
            step = index * (8 if narrow else 46) / max(1, len(shown) - 1)
            yield replace(wrapped, x=x + step, y=y, turn=-6 + 5 * (index % 3), origin=source)
        if len(places) > (1 if narrow else MOST_WAITING):
            yield counter(x - 8, y - 15, len(places), 10)

    def news(self) -> Iterator[Shape]:
        """The card that has just been turned, played or taken, large and where it happened."""
        state = self.state
        event = self.event
        where = int(state.event_where)
        detail = int(state.event_detail)
        scale = 0.8 if self.look.narrow else 0.9
        card = card_front(self.cards[state.event_card])

        def shown(spot: Point, effect: str = "", origin: Point | None = None) -> Group:
            return replace(card, x=spot[0], y=max(spot[1], 70), scale=scale, effect=effect, origin=origin)

        if event == Event.TURNED:
            yield shown(self.holder_at(where) if detail == ROWS else self.slot_at(where, detail), "flip")
        elif event == Event.PLAYED:
            yield shown(self.holder_at(state.event_who), "pop")
        elif event == Event.ATTACKED:
            yield shown(self.top_of(OPEN, where), origin=self.holder_at(state.event_who))
        elif event in (Event.BLOCKED, Event.BOMBED, Event.STOLEN):
            x, y = self.top_of(detail, where, taken=True)
            if event == Event.BOMBED:
                yield replace(blast(), x=x, y=y, scale=scale, effect="pop")
                return
            if event == Event.BLOCKED:
                card = card_front(Card(Type.EXPERT if self.cards[state.event_card].type == Type.BOMB else Type.POLICE))
            word = "Stop!" if event == Event.BLOCKED else "Stolen!" if state.event_card == GIFT else "No gift"
            card = replace(card, shapes=(*card.shapes, tag(0, -62, word, 19)))
            yield shown((x, y), "pop")

    def hands(self) -> Iterator[Shape]:
        look = self.look
        spacing = self.spacing
        yield box(self.width / 2, spacing.hand, self.width - 8, spacing.hand_height, 16, mix(NIGHT, "#000000", 0.3))
        if look.viewer is None:
            for character in self.setup.seat_sides:
                yield from self.hand(character, self.x(character), self.room)
            if not look.narrow:
                yield Text("Hands", 76, spacing.hand, 20, PALE)
        elif look.viewer == ONLOOKER:
            yield Text("All hands are hidden", self.width / 2, spacing.hand, 18, PALE)
        else:
            character = self.setup.seat_sides[look.viewer]
            if not look.narrow:
                yield at(76, spacing.hand - 18, portrait(character), scale=0.8)
                yield Text("Your hand", 76, spacing.hand + 42, 17, PALE)
            yield from self.hand(character, (spacing.left + self.width) / 2, self.width - spacing.left - 16)

    def hand(self, character: int, centre: float, room: float) -> Iterator[Shape]:
        """One card a kind, with a counter for its copies."""
        state = self.state
        asked = character == self.me and self.phase not in _TARGETING
        if not state.num_cards[character]:
            yield Text("no cards", centre, self.spacing.hand, 16, mix(NIGHT, WHITE, 0.5))
        kinds = [kind for kind in range(len(self.cards)) if state.cards[character, kind]]
        scale, places = spread(len(kinds), room, self.spacing.hand_height - 12, 0.95)
        actions = named(self.setup.kit).seen_as[character]
        for kind, (x, y) in zip(kinds, places, strict=True):
            copies = state.cards[character, kind]
            action = self.look.offered(actions[kind]) if asked else None
            extras = [tag(30, -64, f"x{copies}", 21, WHITE)] if copies > 1 else []
            card = in_hand(
                card_front(self.cards[kind]), centre + x, self.spacing.hand + y + 5, scale, action, asked, *extras
            )
            dealt = self.event == Event.DEALT and (state.event_who, state.event_card) == (character, kind)
            yield replace(card, effect="pop") if dealt else card
