"""Seeded damage: to bytes, to text, and to the values of a parsed document."""

import copy

ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 2, 3, 127, 128, 256, 2**31, 2**63, 2**64, -(2**63), 10**400),
    *(0.5, 3.0, -0.0, 1e308, float("inf"), float("nan")),
    *("", " ", "3", "\0", "\ud800", "\x1b[2J", "gift", "facestamp", "BeffaBabbo", "os:getcwd", "x" * 5000),
    *([], {}, [[]], [None], [1] * 300, [2048] * 8, {"": {}}, {"gift": 9}, {"deck": "deck.csv"}, ["Jack", 1]),
]
ODD_TEXT = [
    *("\n", "\r", "\0", "\t", ",", ";", '"', "'", "#", "=", ".", "-", "+", "[", "]", "{", "}", "\\", ":", " "),
    *("\ufeff", "\x1b[2J", "\u202e", "\u2028", "\x85", "\xa0", "²", "٣", "ﷺ" * 500, "e99", "9" * 5000, "NaN"),
    *("0x" + "f" * 5000, "[" * 400, "[" * 20_000, "{a=" * 400, "a." * 20_000, " " * 50_000, '"' * 30_001),
    *("card,count\n", "Total,", "ludogym-deck v" + "9" * 5000, "[game]\n", "1979-05-27T07:32:00Z", "true"),
]


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


def damaged_bytes(content, rng, within=None):
    """`within` keeps the damage to the first bytes."""
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(min(within or len(content), len(content)) + 1)
        match rng.randrange(5):
            case 0:
                del content[at:]
            case 1:
                del content[at : at + rng.randint(1, 20)]
            case 2:
                content[at:at] = rng.randbytes(rng.randint(1, 8))
            case _:
                content[at : at + 1] = rng.choice([rng.randbytes(1), b"%d" % rng.randrange(10)])
    return bytes(content)


def damaged_text(text, rng):
    """The text with odd pieces put in and lines moved, in any encoding."""
    for _ in range(rng.randint(1, 3)):
        lines = text.split("\n")
        at, line = rng.randrange(len(text) + 1), rng.randrange(len(lines))
        match rng.randrange(5):
            case 0:
                lines.insert(rng.randrange(len(lines)), lines.pop(line))
            case 1:
                lines[line : line + 1] = [lines[line]] * rng.choice([0, 2, 3000])
            case 2:
                name, sign, _ = lines[line].partition("=" if "=" in lines[line] else ",")
                lines[line] = name + sign + rng.choice(ODD_TEXT)
            case _:
                lines = [text[:at] + rng.choice(ODD_TEXT) + text[at + rng.randrange(3) :]]
        text = "\n".join(lines)
    content = text.encode(rng.choice(["utf-8"] * 5 + ["utf-16", "utf-16-be", "utf-32", "cp1252"]), "replace")
    return damaged_bytes(content, rng) if rng.random() < 0.2 else content


def damaged_document(document, rng):
    """A copy in which one value, at any depth, is replaced, dropped or renamed."""
    document = parent = copy.deepcopy(document)
    while True:
        key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (isinstance(parent[key], dict | list) and parent[key] and rng.random() < 0.8):
            break
        parent = parent[key]
    match rng.randrange(10):
        case 0:
            del parent[key]
        case 1 if isinstance(parent, dict):
            parent[rng.choice(ODD_TEXT)] = parent.pop(key)
        case 2:
            parent[key] = nested(rng.choice([20, 200, 900]))
        case _:
            parent[key] = rng.choice(ODD_VALUES)
    return document
