"""BeffaBabbo's rules in plain words. `Setup.rules` and the game's page in the manual are both made from `topics`."""

from collections.abc import Container
from dataclasses import dataclass

from ludogym.envs.authoring._rulebook import Topic, as_text, deck_topic, only
from ludogym.envs.authoring.words import count_of, listing
from ludogym.envs.beffababbo.cards import CHARACTERS, Type, parse_card
from ludogym.envs.setup import Setup

READING_THE_TABLE = Topic(
    "Reading the table",
    [
        'Each character has a column, and ">" marks the one that is being filled or opened.',
        'Rows are listed in the order in which they are placed, so the last one listed is opened first. In a row, "?" '
        'is a parcel that you do not know, and "-" is an empty slot.',
    ],
)


@dataclass(frozen=True)
class Variant:
    """What the wording depends on. The defaults give the manual's page, which covers every option and type of card."""

    types: Container[Type] = tuple(Type)
    dummies: bool = True
    attacks: bool = True
    start: str = "A random character, possibly a dummy, or `first_player` leads the first round."
    cap: str = "`max_rounds` rounds"


def rules(setup: Setup) -> str:
    """The rules for this setup's options and deck."""
    options = setup.options
    dummies = [name for name in CHARACTERS if name not in options["characters"]]
    types = {parse_card(name).type for name in options["deck"]}
    variant = Variant(
        types=types,
        dummies=bool(dummies),
        attacks=options["thief_attack"] and Type.THIEF in types,
        start=f"{options['first_player'] or 'A character drawn at random'} leads the first round.",
        cap=count_of(options["max_rounds"], "round"),
    )
    table = [
        f"This is a bluffing card game for {count_of(setup.num_players, 'player')}, with "
        f"{count_of(options['gifts'], 'gift')} to be won.",
        f"The characters with a player: {listing(options['characters'])}.",
        only(dummies, f"The dummies: {listing(dummies)}."),
        "Only winning counts. A shared win is split evenly.",
    ]
    return as_text([Topic("BeffaBabbo", table), *topics(variant), deck_topic(options["deck"]), READING_THE_TABLE])


def topics(variant: Variant) -> list[Topic]:
    """The rules, without those about options that are off and types of card that the deck lacks."""
    couriers = [_couriers(variant)] if Type.COURIER in variant.types else []
    return [_table(variant), _round(variant), _cards(variant), *couriers]


def _defences(variant: Variant) -> str:
    """The deck's defensive cards, as "experts and police". It is empty if there are none."""
    names = {Type.EXPERT: "experts", Type.POLICE: "police"}
    return listing([name for kind, name in names.items() if kind in variant.types])


def _table(variant: Variant) -> Topic:
    return Topic(
        "The table",
        [
            f"{listing(CHARACTERS)} sit in a circle in that order, and all four always take part. Each player plays "
            "for one of them, and keeps a secret hand of cards.",
            only(variant.dummies, "A character without a player is a dummy. It has no hand, and plays from the deck."),
            "A parcel is any card that lies face down. Each character has an Open zone, which is its column of "
            "parcels, and a Safe zone, where it keeps the gifts that it has won.",
            "The game ends after the first round that leaves every gift in a Safe zone. The most gifts win.",
        ],
        [
            "Characters who tie share the win." + only(variant.dummies, " Dummies count as opponents, and can win."),
            f"Holding back the last gift could go on for ever, so the game also ends after {variant.cap}, and the "
            "gifts won by then decide.",
        ],
    )


def _round(variant: Variant) -> Topic:
    defences = _defences(variant)
    police = Type.POLICE in variant.types
    return Topic(
        "A round, step by step",
        [
            "One character leads, and the others follow round the circle. Each round, the lead moves on by one.",
            "Deal: every player adds five cards to their hand, as far as the deck allows.",
            "Place: each character in turn lays a row, with one parcel under each of the four characters, starting "
            "with its own column and going round the circle. Spare cards stay in hand. A player with fewer than four "
            "cards fills their own column, and picks which others get the rest."
            + only(variant.dummies, " A dummy lays unseen cards from the deck, while it lasts.")
            + " An empty slot is never filled later.",
            "Open: the rows are opened from the last one laid to the first. In each row every character has a turn, "
            "from the leader on."
            + only(variant.attacks, " It may start by attacking with a thief from its hand.")
            + " If its column has a parcel in that row, "
            + only(defences, f"it may lay any number of {defences} from its hand in its Open zone. Then ")
            + "it turns that parcel face up, and the card takes effect.",
            f"Clear: all the cards that were set aside{only(defences, ', and the defences that still stand,')} are "
            "shuffled into the deck. Players keep their hands.",
        ],
        [
            variant.start,
            "Cards are dealt one at a time, so a short deck is spread evenly. A hand may grow to any size.",
            "You remember your own parcels. Everybody sees who placed each parcel.",
            only(
                variant.attacks,
                "A character attacks at most once a turn, and only an opponent who has parcels in its Open zone. The "
                "thief acts as if it had been turned there. The victim cannot react"
                + only(police, ": only police who already stand there stop it")
                + ".",
            ),
            only(Type.THIEF in variant.types and not variant.attacks, "A thief can be played only as a parcel."),
            "Parcels never slide into an empty slot."
            + only(variant.attacks, " A character whose slot in the current row is empty may still attack."),
            only(
                variant.dummies,
                "A dummy never plays a card from hand, since it has none."
                + only(defences, " A defence turned in its zone still protects it."),
            ),
        ],
    )


def _cards(variant: Variant) -> Topic:
    experts, police, bombs, couriers, thieves = (
        kind in variant.types for kind in (Type.EXPERT, Type.POLICE, Type.BOMB, Type.COURIER, Type.THIEF)
    )
    striker = " or ".join(filter(None, [only(bombs, "bomb"), only(thieves, "thief")]))
    return Topic(
        "What a card does when it is turned",
        [
            "A card affects only the zone in which it is turned. A spent card is set aside, unless it is a gift.",
            "Gift: the character whose zone it is wins it, whoever placed it.",
            only(bombs, "Bomb N: the zone's top N parcels are set aside."),
            only(
                thieves,
                "Thief N: the zone's top N parcels are shown. The character named on the thief wins the gifts among "
                "them. The others are set aside, and do nothing.",
            ),
            only(experts, "Expert: this defence stays in the zone" + only(bombs, ", and stops the next bomb") + "."),
            only(
                police,
                "Police: this defence stays in the zone"
                + only(thieves, ", and stops the next thief, even one who steals for that zone's character")
                + ".",
            ),
            only(couriers, "Courier N: it brings N parcels to the Safe zone, as described below."),
        ],
        [
            only(striker, "A zone is a stack. The top of an Open zone is the parcel that would be turned there next."),
            only(
                striker and couriers,
                f"In a Safe zone the gifts already won lie under the face-down parcels, so a {striker} turned there "
                "can reach them.",
            ),
            only(
                striker,
                f"Empty slots are skipped, and a {striker} is not one of its own N parcels. If fewer than N are there, "
                "it takes them all.",
            ),
            only(bombs, "Nobody is shown a parcel that a bomb removes."),
            only(thieves, "A thief steals for the character on its card, whoever put it down."),
            only(
                (experts and bombs) or (police and thieves),
                "A defence needs no decision. It stops one card, and is set aside with it. Both return with the next "
                "shuffle, and do not leave the game.",
            ),
        ],
    )


def _couriers(variant: Variant) -> Topic:
    defences = _defences(variant)
    return Topic(
        "A courier, step by step",
        [
            "Everything set aside so far is shuffled into the deck.",
            "The character in whose zone the courier was turned fetches N cards, face down, from the deck or from "
            "opponents' hands. These cards are the batch.",
            "Still without looking, it may redirect the whole batch to an opponent, by spending a courier of any value "
            "from its hand.",
            "The batch lands on its recipient's Safe zone. Each parcel is turned there, and takes effect there.",
            "A courier in the batch brings a batch of its own.",
        ],
        [
            "The source is picked anew for each card, and a card from a hand is taken at random."
            + only(variant.dummies, " Dummies fetch only from the deck."),
            "When the sources run dry, the batch is smaller, or empty.",
            "Any batch can be redirected, whoever placed its courier. Its new recipient can redirect it too, even to "
            "the sender.",
            "Parcels are turned one at a time, the newest on the whole table first."
            + only(defences, f" Before each, and only then, that zone's owner may lay {defences} in its Safe zone."),
            "A courier turned in a Safe zone goes through all the steps above.",
            "Spent couriers are set aside only after the last waiting parcel, or they could be fetched without end.",
        ],
    )
