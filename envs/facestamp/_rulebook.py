"""FaceStamp's rules in plain words. `Setup.rules` and the game's page in the manual are both made from `topics`."""

from collections.abc import Container
from dataclasses import dataclass

from ludogym.envs.authoring._rulebook import Topic, as_text, deck_topic, only
from ludogym.envs.authoring.words import count_of, listing
from ludogym.envs.facestamp.cards import DEFAULT_DECK, Type, parse_card
from ludogym.envs.setup import Setup

# The top card, the card played on it, and what follows.
EXAMPLES = (
    ("red eye", "blue nose", "does not fit"),
    ("red eye", "blue eye", "fits, and stamps nothing"),
    ("red eye", "red nose", "fits, and stamps nothing"),
    ("red eye", "red eye + blue nose", "fits, and stamps an eye"),
    ("nose joker", "green nose", "fits, and stamps a nose"),
    ("green nose", "nose joker", "fits, and stamps a nose"),
    ("nose joker", "green ear", "fits, and stamps nothing"),
)


@dataclass(frozen=True)
class Variant:
    """What the wording depends on. The defaults give the manual's page, which covers every option and type of card."""

    cards: Container[str] = tuple(DEFAULT_DECK)
    types: Container[Type] = tuple(Type)
    start: str = "A random seat begins, or `first_player`, in place of the youngest player."
    cap: str = "`max_turns` turns"


def rules(setup: Setup) -> str:
    """The rules for this setup's options and deck."""
    options = setup.options
    first = options["first_player"]
    variant = Variant(
        cards=setup.kinds,
        types={parse_card(name).type for name in setup.kinds},
        start="A player drawn at random begins." if first is None else f"{setup.sides[first]} begins.",
        cap=count_of(options["max_turns"], "turn"),
    )
    players = f"This is a card game for {setup.num_players} players, who play in this order: {listing(setup.sides)}."
    aim = "Only winning counts. A shared win is split evenly."
    return as_text([Topic("FaceStamp", [players, aim]), *topics(variant), deck_topic(options["deck"])])


def topics(variant: Variant) -> list[Topic]:
    """The rules, without those about types of card that the deck lacks."""
    jokers, winks, pustules = (kind in variant.types for kind in (Type.JOKER, Type.WINK, Type.PUSTULE))
    marked = Type.MARKED in variant.types
    plain = " or ".join(filter(None, [only(winks, "a wink"), only(pustules, "a pustule")]))  # They show no feature.
    return [
        Topic(
            "The face and the cards",
            [
                "Each player has an empty face to fill with six stamps: two eyes, two ears, a nose and a mouth. "
                "The first to finish a face wins.",
                "Eye, ear, nose and mouth are the features. A mark is a feature in a colour.",
                only(marked, 'Most cards are named after the marks that they show, with "+" between any two.'),
                only(jokers, "A joker shows its feature in every colour."),
                only(plain, f"{plain.capitalize()} shows a colour and no feature."),
            ],
        ),
        Topic(
            "Starting",
            [
                "Everybody is dealt five cards, and keeps them secret.",
                "One more card starts the centre pile, face up. The newest card there is the top card. All the other "
                "cards form the face-down draw pile.",
            ],
            [variant.start, "A card turned up from the draw pile becomes the top card, and does nothing else."],
        ),
        Topic(
            "A turn, step by step",
            [
                "Play a card that fits, and it becomes the top card. A card fits if it has a colour or a feature in "
                "common with the top card."
                + only(jokers, " So a joker fits every card, and every card fits a joker.")
                + " If no card of yours fits, you pass.",
                "Stamp a feature that your card and the card it covers show in the same colour, if your face still "
                "lacks it. One match gives one eye or one ear, not the pair.",
                only(winks, "After a wink, choose any feature and stamp it. So does each other player who lacks it."),
                only(pustules, "After a pustule, give a face red spots. Spots are a joke, and count for nothing."),
                "If nobody has won, draw a card, which brings your hand back to five. The next player's turn follows.",
            ],
            [
                "You must play if you can. A player who passes draws no card.",
                "Any mark of the top card may be matched, not only the one that let it be played.",
                "Stamps are not optional. Two features matched give two stamps; one feature matched in two colours "
                "gives one.",
                only(
                    jokers, "A joker earns a stamp like any other card, from above or below, for its own feature only."
                ),
                only(
                    winks,
                    "A wink can name only a feature that its player lacks. Its player may decline it, and then no face "
                    "changes.",
                ),
                only(winks, "For a wink, a face with one eye still lacks an eye, and likewise for ears."),
                only(pustules, "A pustule's spots must go on some face, which may be the player's own."),
            ],
        ),
        Topic(
            "Examples",
            [
                f'Played on "{top}", "{card}" {result}.'
                for top, card, result in EXAMPLES
                if top in variant.cards and card in variant.cards
            ],
        ),
        Topic(
            "Running out, and ending",
            [],
            [
                "When a card is needed from an empty draw pile, the cards under the top card are shuffled into a new "
                "one.",
                "Once all the players have passed in a row, a new top card is turned up. The next player goes on, and "
                "passes count from zero again.",
                only(
                    winks,
                    "If a wink finishes several faces, its player wins alone if theirs is one of them. Otherwise the "
                    "owners of the finished faces share the win.",
                ),
                f"After {variant.cap}, plays and passes alike, the game ends and the most stamps win. Players who tie "
                "share the win.",
            ],
        ),
    ]
