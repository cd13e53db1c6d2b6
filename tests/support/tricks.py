"""Tricks, the example of docs/own-game.md.

Each player is dealt three numbered cards, and they take turns to play one. The highest card takes the trick, the
earlier of two that are equal, and its player leads the next. The most tricks win.
"""

import numpy as np

from ludogym.envs.authoring import table
from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.contract import GameSpec, require
from ludogym.envs.authoring.deck import MAX_CARDS, load_deck
from ludogym.envs.authoring.layout import Layout, section
from ludogym.envs.authoring.record import Record, field, named
from ludogym.envs.authoring.table import MAX_SEATS, NO_CARD, Status, allow, ask, finish, leaders, roll, tell
from ludogym.envs.errors import LudogymError, shown, whole_number
from ludogym.envs.setup import Setup
from ludogym.policies.scripted import ScriptedBots

# Cards and records

CARDS = ("one", "two", "three", "four", "five")
DEFAULT_DECK = dict.fromkeys(CARDS, 3)
KINDS, HAND = len(CARDS), 3
PILE = MAX_SEATS  # Cards are held by a seat, or by the pile.
PLAYED = 1  # The only event: who, card.


class Sections(Record):
    hand = section("Copies in hand.", "kinds", high=HAND)
    best = section("The card to beat.", "kinds")
    to_come = section("Cards still to be played in this trick.", 1, high=MAX_SEATS)
    tricks = section("Each seat's tricks, counted from this one.", MAX_SEATS, high=HAND)
    gone = section("Copies played.", "kinds", high=MAX_SEATS * HAND)
    pile = section("Copies that were not dealt.", "kinds", high=MAX_CARDS, secret=True)


class Kit(table.Kit):
    layout = field(Sections.dtype())


class State(table.Table):
    dealt = field(np.int8, high=MAX_SEATS * HAND)
    played = field(np.int8, high=MAX_SEATS * HAND)
    best = field(np.int8, low=NO_CARD, high=KINDS - 1)
    taker = field(np.int8, high=MAX_SEATS - 1)
    tricks = field(np.int8, MAX_SEATS, high=HAND)
    cards = field(np.int16, PILE + 1, KINDS, high=MAX_CARDS)
    gone = field(np.int8, KINDS)


# The six rules


@rule
def draw(state, seat):
    size = 0
    for kind in range(KINDS):
        size += state.cards[PILE, kind]
    place, kind = roll(state, size), 0
    while place >= state.cards[PILE, kind]:
        place, kind = place - state.cards[PILE, kind], kind + 1
    state.cards[PILE, kind] -= 1
    state.cards[seat, kind] += 1


@rule
def proceed(state, kit):
    if state.dealt < HAND * state.num_players:
        draw(state, state.dealt % state.num_players)
        state.dealt += 1
    elif state.played % state.num_players:
        ask(state, (state.player + 1) % state.num_players)
    elif state.best != NO_CARD:
        state.tricks[state.taker] += 1
        state.best = NO_CARD
    elif state.played < state.dealt:
        ask(state, state.taker)
    else:
        finish(state, leaders(state.tricks, state.num_players))


@rule
def legal(state, kit):
    for kind in range(KINDS):
        allow(state, kind, state.cards[state.player, kind] > 0)


@rule
def act(state, kit, action):
    state.cards[state.player, action] -= 1
    state.gone[action] += 1
    state.played += 1
    if action > state.best:
        state.best, state.taker = action, state.player
    tell(state, PLAYED, state.player, action, 0, 0)


@rule
def observe(state, kit, seat, out):
    layout = kit.layout
    for kind in range(KINDS):
        out[layout.hand + kind] = state.cards[seat, kind]
        out[layout.best + kind] = kind == state.best
        out[layout.gone + kind] = state.gone[kind]
    out[layout.to_come] = state.num_players - state.played % state.num_players
    for places in range(state.num_players):
        out[layout.tricks + places] = state.tricks[(seat + places) % state.num_players]


@rule
def reveal(state, kit, seat, out):
    for kind in range(KINDS):
        out[kit.layout.pile + kind] = state.cards[PILE, kind]


@rule
def redeal(state, kit):
    """All the other hands go back before any is drawn, so that none can shape the result."""
    for seat in range(state.num_players):
        for kind in range(KINDS if seat != state.player else 0):
            state.cards[PILE, kind] += state.cards[seat, kind]
            state.cards[seat, kind] = 0
    for places in range(1, state.num_players):
        for _ in range(hand_size(state, places)):
            draw(state, (state.player + places) % state.num_players)


@rule
def hand_size(state, places):
    """Of the seat this many places after the one that is asked."""
    has_played = places >= state.num_players - state.played % state.num_players
    return HAND - state.played // state.num_players - has_played


# The Python around them


def card_name(text):
    if text.lower() not in CARDS:
        raise LudogymError(f"unknown card {shown(text)}; the cards are {', '.join(CARDS)}")
    return text.lower()


def configure(num_players=2, deck=None):
    num_players = whole_number("num_players", num_players, 2, MAX_SEATS)
    counts = load_deck(deck, DEFAULT_DECK, card_name)
    if sum(counts.values()) < HAND * num_players:
        raise LudogymError(f"{num_players} players need at least {HAND * num_players} cards")
    blank = State.zeros()
    blank["best"], blank["cards"][0, PILE] = NO_CARD, [counts.get(card, 0) for card in CARDS]
    return Setup(
        game="tricks",
        options={"num_players": num_players, "deck": counts},
        record=State,
        blank=blank,
        kit=Kit.zeros(),
        layout=Layout(Sections, kinds=KINDS),
        kinds=CARDS,
        actions=(*CARDS, "pass"),
        sides=[f"Player {seat}" for seat in range(num_players)],
        seat_sides=range(num_players),
    )


def check(setup, state):
    seats, deck = setup.num_players, named(setup.blank).cards[PILE]
    require(np.array_equal(state.cards.sum(axis=0) + state.gone, deck), "the cards are not those of the deck")
    require(state.dealt == HAND * seats and state.taker < seats, "the deal or the taker is wrong")
    require(state.gone.sum() == state.played and state.tricks.sum() == state.played // seats, "the tricks are wrong")
    if state.status == Status.ASKING:
        sizes = np.roll(state.cards[:seats].sum(axis=1), -state.player).tolist()
        require(sizes == [hand_size(state, places) for places in range(seats)], "a hand has the wrong size")
        require((state.best == NO_CARD) == (state.played % seats == 0), "the card to beat is wrong")


def narrate(setup, state, viewer):
    return f"{setup.sides[state.event_who]} plays {CARDS[state.event_card]}." if state.event == PLAYED else ""


def text(setup, state, viewer):
    lines = [f"To beat: {'nothing' if state.best == NO_CARD else CARDS[state.best]}"]
    for seat, name in enumerate(setup.sides):
        hand = " ".join(np.repeat(CARDS, state.cards[seat])) if viewer in (None, seat) else "hidden"
        lines.append(f"{name}, with {state.tricks[seat]} taken: {hand}")
    return "\n".join(lines)


SPEC = GameSpec(
    name="tricks",
    proceed=proceed,
    legal=legal,
    act=act,
    observe=observe,
    reveal=reveal,
    redeal=redeal,
    configure=configure,
    default_deck=DEFAULT_DECK,
    card_name=card_name,
    check=check,
    describe=lambda setup, state, action: setup.actions[action],
    narrate=narrate,
    text=text,
    tables=({"num_players": 2}, {"num_players": 3}),
)

# Scripted bots, which are optional


@rule
def cheapest_winner(kit, seen, mask, seed, scores):
    """The lowest card that beats the trick so far, or else the lowest of all."""
    beats = 0
    for kind in range(KINDS):
        scores[kind] = KINDS * beats - kind
        beats += seen[kit.layout.best + kind] > 0


BOTS = ScriptedBots(greedy=cheapest_winner, expert=cheapest_winner)
