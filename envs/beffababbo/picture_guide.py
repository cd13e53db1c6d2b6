"""BeffaBabbo for people at the table: the rules in short, and what each question means."""

from ludogym.envs.authoring.words import count_of
from ludogym.envs.beffababbo.cards import CHARACTERS, parse_card
from ludogym.envs.beffababbo.options import GIFT_GAMES, ROUNDS_A_GIFT
from ludogym.envs.beffababbo.picture_art import card_front, parcel, portrait
from ludogym.envs.beffababbo.rules import current_column
from ludogym.envs.beffababbo.state import CIRCLE, Event, Phase, State
from ludogym.envs.pictures.guide import Choice, Guide, Rule
from ludogym.envs.pictures.scene import Group, at
from ludogym.envs.setup import Setup

_BEATS = {Event.DEALT: 0.06, Event.PLACED: 0.4, Event.LEFT_EMPTY: 0.3, Event.RESHUFFLED: 0.6, Event.CLEARED: 2.5}


def _fan(*names: str) -> Group:
    places = [(index - (len(names) - 1) / 2, card_front(parse_card(name))) for index, name in enumerate(names)]
    return at(
        0, 0, *(at(44 * place, 0, card, scale=0.74 - 0.14 * len(names), turn=12 * place) for place, card in places)
    )


def _prompt(setup: Setup, state: State) -> str:
    column = current_column(state)
    whose = "your own column" if column == state.side[state.player] else f"{CHARACTERS[column]}'s column"
    return {
        Phase.PLACE: f"Pick a card to hide in {whose}.",
        Phase.ATTACK: "Send a thief to rob someone's parcels?",
        Phase.ATTACK_TARGET: "Pick the column for your thief to rob.",
        Phase.DEFEND_OPEN: "Your parcel is next. Lay a guard first, or just turn it?",
        Phase.DEFEND_SAFE: "A parcel is about to open in your Safe zone. Lay a guard first?",
        Phase.FETCH: f"The courier has {count_of(state.remaining, 'card')} to fetch. Pick the deck or someone's hand.",
        Phase.REDIRECT: "Keep these parcels, or play a courier to send them away?",
        Phase.REDIRECT_TARGET: "Pick who gets the parcels.",
    }[Phase(state.phase)]


def _ending(setup: Setup, state: State) -> str:
    if state.won.sum() < state.gifts:
        return f"The limit of {count_of(state.max_rounds, 'round')} was reached, so the most gifts win."
    return f"The last gift was won in round {state.round_number}."


def _decoy_hand(setup: Setup, state: State, seat: int) -> None:
    """Everybody sees how many cards a seat holds, so an empty hand stays empty. Any other might hold any kind."""
    character = state.side[seat]
    if state.num_cards[character]:
        hand = state.cards[character, : len(setup.kinds)]
        hand[hand == 0] = 1


GUIDE = Guide(
    title="BeffaBabbo",
    tagline="Bluff with parcels and win the most gifts.",
    cover=at(
        0, 0, *(at(72 * place - 108, 12 - 22 * (place % 2), portrait(place), scale=0.85) for place in range(CIRCLE))
    ),
    rules=(
        Rule(
            "Win the most gifts",
            "Gifts that you win lie in your Safe zone. The game ends after the round in which the last gift is won. "
            f"At the latest, a game with {GIFT_GAMES[0]} gifts ends after {ROUNDS_A_GIFT * GIFT_GAMES[0]} rounds.",
            _fan("gift"),
        ),
        Rule(
            "Hide one card in each column",
            "You get five cards a round. Put one face down under each character, starting with your own, and keep "
            "the rest. Only you know what is in your parcels.",
            at(0, 0, *(at(0, 32 * row - 32, parcel(row, None, 76, 28)) for row in range(3))),
        ),
        Rule(
            "Open the parcels",
            "Then everyone turns their own column, from the bottom up. A gift goes to the owner of the column.",
            _fan("gift", "bomb 1"),
        ),
        Rule("Bomb", "It blows away the next parcels in that column, as many as its number.", _fan("bomb 2")),
        Rule(
            "Thief",
            "It takes the next parcels, as many as its number. Any gifts go to the character on the thief's card, "
            "whoever played it. With thief attacks on, you may send one from your hand into another column on your "
            "turn.",
            _fan("Bunny thief 2"),
        ),
        Rule(
            "Guards",
            "An expert stops one bomb, and police stop one thief. Lay them from your hand just before you turn a "
            "parcel. They guard only the zone where they stand, until the round ends.",
            _fan("expert", "police"),
        ),
        Rule(
            "Courier",
            "It fetches cards from the deck or from other hands, and they open in your Safe zone. A bomb or a thief "
            "there can take gifts that you have already won! Play a courier from your hand to send them all to "
            "someone else.",
            _fan("courier 2"),
        ),
        Rule(
            "Dummies",
            "A character with no player hides cards straight from the deck. It never attacks or guards, but can win.",
            portrait(3),
        ),
    ),
    choices=(
        Choice("gifts", "Gifts", {str(gifts): gifts for gifts in GIFT_GAMES}),
        Choice("thief_attack", "Thief attacks", {"On": True, "Off": False}),
    ),
    portraits=tuple(map(portrait, range(CIRCLE))),
    characters=CHARACTERS,
    prompt=_prompt,
    beats=lambda state: _BEATS.get(state.event, 1.4),
    score=lambda state: state.won.tolist(),
    unit="gifts",
    progress=lambda state: f"Round {state.round_number} of at most {state.max_rounds}",
    ending=_ending,
    decoy_hand=_decoy_hand,
)
