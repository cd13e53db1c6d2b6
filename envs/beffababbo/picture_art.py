"""BeffaBabbo's drawings: the four characters, the cards and the parcels. Each is centred on the origin."""

from functools import cache

from ludogym.envs.beffababbo.cards import CHARACTERS, Card, Type
from ludogym.envs.pictures.scene import (
    GOLD,
    INK,
    PAPER,
    WHITE,
    Group,
    Path,
    Shape,
    Text,
    at,
    box,
    disc,
    fitted,
    line,
    mix,
    oval,
    polygon,
    star,
)
from ludogym.envs.pictures.widgets import blank_card, counter

RED, SKIN, PLAIN = "#e5484d", "#ffd6b0", "#7b86a8"
PAINTS = (RED, "#9560dc", "#25a58c", "#f2861e", PLAIN)  # Each character's, then the deck's.
_GROUNDS = {
    Type.GIFT: "#fff0b8",
    Type.EXPERT: "#d9f2d0",
    Type.POLICE: "#d3e6ff",
    Type.BOMB: "#ffd5cc",
    Type.COURIER: "#f0e0c6",
}


def _eyes(y: float, apart: float = 10) -> tuple[Shape, ...]:
    return disc(-apart, y, 3.2, INK), disc(apart, y, 3.2, INK)


def _santa() -> tuple[Shape, ...]:
    return (
        Path("M -28 -6 C -42 26 -14 44 0 46 C 14 44 42 26 28 -6 Z", WHITE, INK),
        oval(0, -1, 23, 17, SKIN, INK),
        Path("M -26 -18 C -22 -50 22 -54 38 -24 L 26 -18 Z", RED, INK),
        box(0, -17, 60, 13, 7, WHITE, INK),
        disc(38, -21, 7, WHITE, INK),
        oval(0, 21, 6, 5, "#6d1f36"),
        Path("M 0 8 Q -14 5 -22 16 Q -8 23 0 14 Q 8 23 22 16 Q 14 5 0 8 Z", WHITE, INK, 1.5),
        *_eyes(-3),
        disc(0, 6, 5.5, "#f5908a"),
    )


def _befana() -> tuple[Shape, ...]:
    return (
        Path("M -24 -12 Q -42 12 -35 34 L -26 27 L -20 38 L 20 38 L 26 27 L 35 34 Q 42 12 24 -12 Z", "#d5d5e0", INK),
        oval(0, 12, 24, 27, SKIN, INK),
        Path("M -22 -14 Q -12 -40 2 -48 L 24 -40 L 12 -35 L 22 -14 Z", PAINTS[1], INK),
        polygon([(-19, -21), (19, -21), (22, -14), (-22, -14)], GOLD),
        oval(0, -10, 42, 7, mix(PAINTS[1], INK, 0.25), INK),
        disc(-10, 7, 7.5, WHITE, INK, 1.5),
        disc(10, 7, 7.5, WHITE, INK, 1.5),
        *_eyes(7),
        line("M -10 27 Q 0 35 10 27"),
        Path("M -1 10 Q 18 22 -3 22", "#f5b08a", INK, 1.5),
    )


def _bunny() -> tuple[Shape, ...]:
    ear = oval(0, 0, 10, 25, WHITE, INK), oval(0, 0, 4.5, 17, "#ffb3c4")
    return (
        at(-15, -23, *ear, turn=-12),
        at(15, -23, *ear, turn=12),
        oval(0, 16, 31, 26, WHITE, INK),
        *_eyes(9, 12),
        disc(-20, 21, 5, "#ffd3dd"),
        disc(20, 21, 5, "#ffd3dd"),
        box(0, 30, 9, 9, 2, WHITE, INK, 1.5),
        line("M -10 23 Q -5 29 0 22 Q 5 29 10 23 M -27 17 L -41 14 M -27 23 L -40 26 M 27 17 L 41 14 M 27 23 L 40 26"),
        polygon([(-4, 16), (4, 16), (0, 21)], "#f07897", "#f07897"),
    )


def _jack() -> tuple[Shape, ...]:
    return (
        Path("M -6 -24 Q -6 -38 2 -44 L 11 -39 Q 5 -34 6 -24 Z", "#3f9c4a", INK),
        oval(-16, 7, 24, 33, "#ee7a12", INK),
        oval(16, 7, 24, 33, "#ee7a12", INK),
        oval(0, 7, 21, 34, "#ff9a2e"),
        polygon([(-24, 2), (-15, -13), (-6, 2)], INK),
        polygon([(24, 2), (15, -13), (6, 2)], INK),
        Path("M -26 12 L -12 16 L -9 22 L -4 17 L 4 17 L 9 22 L 12 16 L 26 12 C 18 37 -18 37 -26 12 Z", INK),
    )


@cache
def portrait(character: int) -> Group:
    """A character's head, about 90 units across."""
    return at(0, 0, *(_santa, _befana, _bunny, _jack)[character]())


def _gift() -> tuple[Shape, ...]:
    bow = "M 0 -17 C -34 -22 -18 -46 0 -17 Z M 0 -17 C 34 -22 18 -46 0 -17 Z"
    wrapped = box(0, 11, 48, 38, 3, RED, INK), box(0, -10, 56, 14, 3, "#f4676b", INK)
    return Path(bow, GOLD, INK), *wrapped, box(0, 6.5, 11, 47, 1, GOLD, INK)


def _expert() -> tuple[Shape, ...]:
    goggles = (disc(x, 5, 8, "#c9f0ff", INK) for x in (-9, 9))
    helmet = Path("M -25 -7 C -25 -38 25 -38 25 -7 Z", GOLD, INK), box(0, -21, 9, 22, 3, "#ffdf70", INK, 1.5)
    head = disc(0, 8, 22, SKIN, INK), *goggles, *_eyes(5, 9), line("M -7 19 Q 0 25 7 19")
    return *head, *helmet, box(0, -7, 62, 7, 3, GOLD, INK)


def _police() -> tuple[Shape, ...]:
    shield = Path("M 0 -32 Q 13 -23 27 -24 C 31 8 18 25 0 33 C -18 25 -31 8 -27 -24 Q -13 -23 0 -32 Z", "#2f6fd6", INK)
    return shield, star(5, 19, 8.5, GOLD, INK, 1.5)


def _bomb() -> tuple[Shape, ...]:
    fuse = line("M 10 -15 Q 14 -30 24 -25", "#94643c", 3.5), at(26, -25, star(7, 11, 5, GOLD, RED, 1.5))
    ball = at(9, -13, box(0, 0, 15, 12, 2, INK), turn=30), disc(-3, 8, 24, INK)
    return *fuse, *ball, line("M -19 5 Q -17 -6 -7 -9", "#b6aec6", 4)


def _courier() -> tuple[Shape, ...]:
    cab = Path("M 10 -11 L 23 -11 L 33 3 L 33 18 L 10 18 Z", "#25a58c", INK)
    window = polygon([(15, -6), (21, -6), (27, 3), (15, 3)], WHITE)
    letter = box(-11, -3, 24, 17, 2, WHITE, INK, 1.5), line("M -22 -10 L -11 -1 L 0 -10", INK, 1.5)
    wheels = (disc(x, 19, 6, WHITE, INK, 5) for x in (-18, 19))
    return box(-11, -2, 44, 40, 4, GOLD, INK), cab, window, *letter, *wheels


def _thief(owner: int) -> tuple[Shape, ...]:
    mask = Path("M -27 -3 Q 0 -9 27 -3 L 25 12 Q 10 17 0 10 Q -10 17 -25 12 Z", INK)
    eyes = oval(-11, 4, 6, 4.5, WHITE), oval(11, 4, 6, 4.5, WHITE), disc(-9, 4, 2.5, INK), disc(13, 4, 2.5, INK)
    cap = Path("M -25 -8 C -25 -40 25 -40 25 -8 Q 0 -14 -25 -8 Z", PAINTS[owner], INK)
    return disc(0, 5, 25, SKIN, INK), cap, mask, *eyes, line("M -6 22 Q 4 25 10 19")


@cache
def emblem(card: Card) -> Group:
    """A card's symbol, about 64 units across."""
    if card.type == Type.THIEF:
        return at(0, 0, *_thief(card.owner))
    return at(0, 0, *(_gift, _expert, _police, _bomb, _courier)[card.type]())


def _ground(card: Card) -> str:
    return _GROUNDS.get(card.type) or mix(PAINTS[card.owner], WHITE, 0.68)


@cache
def card_front(card: Card) -> Group:
    shapes = [blank_card(), box(0, -10, 88, 104, 8, _ground(card))]
    front: list[Shape] = [at(0, -4, emblem(card), scale=1.15), Text(card.type.name.lower(), 0, 54, 19)]
    if card.type == Type.THIEF:
        owner = fitted(f"for {CHARACTERS[card.owner]}", 0, 31, 15, 86)
        front[:1] = at(0, -9, emblem(card), scale=0.95), at(27, -44, portrait(card.owner), scale=0.4), owner
    if card.value:
        front.append(counter(-29, -47, card.value, 15))
    return Group((*shapes, *front), label=card.name)


@cache
def card_back() -> Group:
    ribbon = box(0, 0, 12, 124, 0, PAPER), box(0, 0, 88, 12, 0, PAPER), disc(0, 0, 22, PAPER), Text("?", 0, 0, 30)
    return at(0, 0, blank_card(), box(0, 0, 88, 124, 8, PLAIN), *ribbon)


@cache
def parcel(origin: int, card: Card | None, width: float, height: float) -> Group:
    """A face-down card in the paper of whoever it came from. One that the viewer knows shows through."""
    paint = PAINTS[origin]
    long = width > 1.5 * height
    wide = width > 2.6 * height
    shapes: list[Shape] = [box(0, 0, width, height, 7, paint, INK)]
    left, right = height * 0.52 - width / 2, width / 2 - height * 0.52
    if card is None:
        ribbon = mix(paint, WHITE, 0.7)
        x = width * 0.14 if long and not wide else 0
        shapes += [box(0, 0, width - 2, 6, 0, ribbon), box(x, 0, 6, height - 2, 0, ribbon)]
        shapes += [disc(x, 0, height * 0.3, PAPER), Text("?", x, 0, height * 0.46)]
        if long and origin < len(CHARACTERS):
            shapes.append(at(left, 0, portrait(origin), scale=height / 125))
    else:
        thief = card.type == Type.THIEF
        shapes.append(box(0, 0, width - 8, height - 8, 5, _ground(card)))
        shapes.append(at(left + 2 if wide or (long and thief) else 0, 1, emblem(card), scale=height / 84))
        if thief:
            x, y, scale = (right, 0, height / 125) if long else (height * 0.25, height * 0.25, height / 200)
            shapes.append(at(x, y, portrait(card.owner), scale=scale))
        if wide:
            words = f"thief {card.value}" if thief else card.name
            shapes.append(Text(words, left + height * 0.56, 0, 17, INK, "start"))
        elif card.value:
            shapes.append(counter(7 - width / 2, 7 - height / 2, card.value, 8))
    source = CHARACTERS[origin] if origin < len(CHARACTERS) else "the deck"
    return Group(tuple(shapes), label=f"{card.name if card else 'a parcel'} from {source}")


@cache
def blast() -> Group:
    return at(0, 0, star(11, 52, 30, RED, INK), star(11, 38, 24, GOLD), Text("BOOM", 0, 0, 17))
