"""Leduc poker for Ludogym: its options, its checks and its words, around the compiled rules."""

from typing import Any

import numpy as np

from ludogym import GameSpec, LudogymError, Setup
from ludogym.envs.authoring import NO_CARD, NOBODY, Layout, Status, load_deck, named, require
from ludogym_leduc import rules
from ludogym_leduc.rules import ANTE, BOARD, CARDS, MOST_COPIES, MOST_RAISES, RAISES, SEATS, Action, Event, State

DEFAULT_DECK = dict.fromkeys(CARDS, 2)


def card_name(text: str) -> str:
    if text.lower() not in CARDS:
        raise LudogymError(f"unknown card {text!r}; the cards are {', '.join(CARDS)}")
    return text.lower()


def configure(num_players: int = SEATS, max_raises: int = 2, deck: Any = None) -> Setup:
    """Each keyword is an option of `gym.make`, and a flag of every command."""
    counts = load_deck(deck, DEFAULT_DECK, card_name)
    if num_players != SEATS:
        raise LudogymError(f"num_players must be {SEATS}, not {num_players!r}", subject="num_players")
    if type(max_raises) is not int or not 1 <= max_raises <= MOST_RAISES:
        raise LudogymError(f"max_raises must be from 1 to {MOST_RAISES}, not {max_raises!r}", subject="max_raises")
    if sum(counts.values()) <= SEATS or max(counts.values()) > MOST_COPIES:
        raise LudogymError(f"the deck needs at least {SEATS + 1} cards, and at most {MOST_COPIES} of a rank")
    blank = State.zeros()
    blank["pile"] = [counts.get(card, 0) for card in CARDS]
    blank["cards"] = NO_CARD
    blank["chips"] = ANTE
    blank["raisers"] = NOBODY
    kit = rules.Kit.zeros()
    kit["max_raises"] = max_raises
    return Setup(
        game="leduc",
        options={"num_players": SEATS, "max_raises": max_raises, "deck": counts},
        record=State,
        blank=blank,
        kit=kit,
        layout=Layout(rules.Sections, raises=max_raises),
        kinds=CARDS,
        actions=[action.name.lower() for action in Action],
        sides=["Player 0", "Player 1"],
        seat_sides=range(SEATS),
    )


def check(setup: Setup, state: State) -> None:
    """Compiled code checks no index, so a saved game must pass this before it is played on."""
    cards = state.cards[state.cards != NO_CARD]
    round = int(state.cards[BOARD] != NO_CARD)
    require(NO_CARD not in state.cards[:SEATS], "each player must hold a card")
    require((state.pile + np.bincount(cards, minlength=len(CARDS)) == named(setup.blank).pile).all(), "wrong cards")
    made = (state.raisers != NOBODY).sum(axis=1)
    require(made[round] == state.raises and made.max() <= setup.options["max_raises"], "the raises are wrong")
    require(not made[round + 1 :].any() and state.chips.max() == ANTE + made @ RAISES, "the chips are wrong")
    if state.status == Status.ASKING:
        owed = state.chips[1 - state.player] - state.chips[state.player]
        require(owed == (RAISES[round] if state.raises else 0), "the chips are wrong")
        require(state.player == state.moves % SEATS and 0 <= state.moves - state.raises <= 1, "the turn is wrong")


def narrate(setup: Setup, state: State, viewer: int | None) -> str:
    who = setup.sides[state.event_who]
    if state.event == Event.DEALT:
        return f"{who} is dealt a {CARDS[state.event_card] if viewer in (None, state.event_who) else 'card'}."
    if state.event == Event.BET:
        return f"{who} {setup.actions[state.event_detail]}s."
    if state.event == Event.TURNED:
        return f"A {CARDS[state.event_card]} is turned."
    return f"They show a {CARDS[state.cards[0]]} and a {CARDS[state.cards[1]]}." if state.event else ""


def text(setup: Setup, state: State, viewer: int | None) -> str:
    def card(place: int) -> str:
        if state.cards[place] == NO_CARD:
            return "nothing"
        return CARDS[state.cards[place]] if viewer is None or place in (viewer, BOARD) else "hidden"

    seats = (f"{name}: {card(seat)}, {state.chips[seat]} in the pot" for seat, name in enumerate(setup.sides))
    return "\n".join([f"Board: {card(BOARD)}", *seats])


def rules_in_words(setup: Setup) -> str:
    """What `setup.rules()` returns, and what a language model is told."""
    deck = ", ".join(f"{copies} x {card}" for card, copies in setup.options["deck"].items())
    return (
        f"Leduc poker, for two players. The deck is {deck}. A king beats a queen, and a queen beats a jack.\n"
        f"Each player puts {ANTE} chip in the pot and is dealt one secret card. A round of betting follows. Then one "
        "public card is turned, and a second round follows. Player 0 begins each round.\n"
        "To call is to match what the other player has put in, which costs nothing if you are level. To raise is to "
        f"match it and add {RAISES[0]} chips in the first round, or {RAISES[1]} in the second. The most raises that a "
        f"round allows is {setup.options['max_raises']}. If you face a raise you may also fold, and lose the pot.\n"
        "A round ends once both have moved and have put in the same. After the second, the cards are shown. A card of "
        "the public card's rank wins; failing that, the higher card. Equal cards split the pot.\n"
        "Your payoff is the chips that you take from the pot, less those that you put in."
    )


SPEC = GameSpec(
    name="leduc",
    proceed=rules.proceed,
    legal=rules.legal,
    act=rules.act,
    observe=rules.observe,
    reveal=rules.reveal,
    redeal=rules.redeal,
    payoff=rules.payoff,
    witness=rules.witness,
    events=[event.name.lower() for event in Event],
    configure=configure,
    default_deck=DEFAULT_DECK,
    card_name=card_name,
    check=check,
    describe=lambda setup, state, action: setup.actions[action],
    narrate=narrate,
    text=text,
    rules=rules_in_words,
    tables=({},),
)
