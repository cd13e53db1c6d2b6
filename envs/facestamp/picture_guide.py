"""FaceStamp for people at the table: the rules in short, and what each question means."""

from ludogym.envs.authoring.table import MAX_SEATS, is_allowed
from ludogym.envs.authoring.words import chosen, count_of, listing
from ludogym.envs.facestamp.cards import parse_card
from ludogym.envs.facestamp.picture_art import card_back, card_front, face
from ludogym.envs.facestamp.state import FULL_FACE, STAMPS_TO_WIN, Event, Phase, State
from ludogym.envs.pictures.guide import Guide, Rule
from ludogym.envs.pictures.scene import Group, at
from ludogym.envs.setup import Setup


def _fan(*names: str) -> Group:
    places = [(index - (len(names) - 1) / 2, card_front(parse_card(name))) for index, name in enumerate(names)]
    return at(
        0, 0, *(at(44 * place, 0, card, scale=0.66 - 0.1 * len(names), turn=12 * place) for place, card in places)
    )


def _prompt(setup: Setup, state: State) -> str:
    if state.phase == Phase.WINK:
        return "Pick a stamp. Everyone who still needs it gets it too!"
    if state.phase == Phase.PUSTULE:
        return "Pick a face to put spots on."
    if is_allowed(state, setup.num_actions - 1):
        return "None of your cards fits, so you must pass."
    return "Play a card with the same colour or the same face part."


def _beats(state: State) -> float:
    if state.event == Event.PLAYED:
        return 1.8 if state.event_detail else 1.1
    return {Event.DEALT: 0.08, Event.DREW: 0.29, Event.WINKED: 2}.get(Event(state.event), 1.2)


def _ending(setup: Setup, state: State) -> str:
    if state.stamps.max() < STAMPS_TO_WIN:
        return f"The limit of {count_of(state.max_turns, 'turn')} was reached, so the most stamps win."
    return f"{listing(chosen(setup.sides, state.winners))} finished a face."


GUIDE = Guide(
    title="FaceStamp",
    tagline="Match the cards and be the first to finish your face.",
    cover=at(
        0,
        0,
        at(-62, 6, face(0, FULL_FACE), scale=0.85),
        at(70, 0, _fan("red eye", "green nose", "blue mouth"), scale=1.2),
    ),
    rules=(
        Rule(
            "Finish your face",
            "The first player with two eyes, two ears, a nose and a mouth wins.",
            at(0, 4, face(0, FULL_FACE), scale=0.68),
        ),
        Rule(
            "Play a card that fits",
            "It needs the same colour or the same face part as the card in the middle. Then you draw a new one.",
            _fan("red eye", "red mouth"),
        ),
        Rule(
            "Match both to stamp",
            "Same colour and same part? That part is stamped on your face, if you still need it.",
            _fan("green nose", "green nose"),
        ),
        Rule(
            "Two pictures, two chances",
            "Either picture on a double card counts.",
            _fan("green eye + blue ear"),
        ),
        Rule(
            "Jokers fit everything",
            "A joker shows its part in every colour. It goes on any card, and any card goes on it.",
            _fan("nose joker"),
        ),
        Rule(
            "Wink",
            "Play it on its colour and pick any stamp. Everyone who still needs that stamp gets it too. "
            "If that finishes your face, you win alone.",
            _fan("blue wink"),
        ),
        Rule(
            "Pustule",
            "Play it on its colour and put spots on any face. Spots are only for fun.",
            _fan("red pustule"),
        ),
        Rule(
            "Nothing fits?",
            "Then you pass. When everybody has passed, a new card is turned.",
            at(0, 0, card_back(), scale=0.56),
        ),
    ),
    portraits=tuple(at(0, 6, face(seat, FULL_FACE), scale=0.7) for seat in range(MAX_SEATS)),
    prompt=_prompt,
    beats=_beats,
    score=lambda state: state.stamps[: state.num_players].tolist(),
    unit="stamps",
    progress=lambda state: f"{count_of(state.turns, 'turn')} played",
    ending=_ending,
)
