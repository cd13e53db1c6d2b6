"""Leduc poker with mistakes planted in it. The option `slip` turns one on, so that all share one compilation."""

import ctypes
import sys
from dataclasses import replace
from enum import IntEnum
from pathlib import Path

import numpy as np

from ludogym.envs.authoring import NO_CARD, Status, allow, ask, field, finish, rule

sys.path.append(str(Path(__file__).parents[2] / "examples" / "leduc"))
import ludogym_leduc as leduc
from ludogym_leduc import rules

sys.path.pop()

Slip = IntEnum(
    "Slip",
    "none never_asks loops no_winner third_winner absent_seat outside_range changes_kit own_chance unsaved "
    "no_action absent_action mask_leaks index beyond_bounds observe_leaks observe_writes reveal_overwrites "
    "redeal_idle redeal_own_card redeal_remembers redeal_copies_card nan_payoff witness_leaks unnamed_event "
    "text_leaks text_raises text_crashes narrate_leaks picture_leaks same_words check_refuses",
)


class Kit(rules.Kit):
    slip = field(np.int64)


class State(rules.State):
    spare = field(np.int8, high=100)
    scratch = field(np.int8, saved=False)


@rule
def proceed(state, kit):
    if kit.slip == Slip.never_asks and state.moves:
        return
    while kit.slip == Slip.loops and state.moves:
        state.rng += np.uint64(2)
        state.moves = state.rng != 1
    rules.proceed(state, kit)
    if state.status == Status.OVER and kit.slip == Slip.no_winner and state.winners == 3:
        finish(state, 0)
    if state.status == Status.OVER and kit.slip == Slip.third_winner:
        finish(state, 4)
    if state.status == Status.ASKING and kit.slip == Slip.absent_seat:
        ask(state, state.moves)


@rule
def act(state, kit, action):
    rules.act(state, kit, action)
    if kit.slip == Slip.outside_range:
        state.spare = 101
    if kit.slip == Slip.changes_kit:
        kit.max_raises = 1
    if kit.slip == Slip.own_chance:
        state.spare = np.random.randint(10, 100)
    if kit.slip == Slip.unsaved:
        state.scratch = 1


@rule
def legal(state, kit):
    if kit.slip == Slip.no_action and state.raises == 2:
        return
    rules.legal(state, kit)
    allow(state, 3, kit.slip == Slip.absent_action and state.raises == 2)
    allow(state, 0, kit.slip == Slip.mask_leaks and state.cards[1 - state.player] == 2)


@rule
def observe(state, kit, seat, out):
    rules.observe(state, kit, seat, out)
    if kit.slip == Slip.index:
        out[1_000_000 * state.raises] += 0
    if kit.slip == Slip.beyond_bounds:
        out[kit.layout.seat + seat] = state.chips[seat]
    if kit.slip == Slip.observe_leaks:
        out[kit.layout.hand + state.cards[1 - seat]] = 1
    if kit.slip == Slip.observe_writes:
        state.spare = 1


@rule
def reveal(state, kit, seat, out):
    rules.reveal(state, kit, seat, out)
    if kit.slip == Slip.reveal_overwrites:
        out[0] = 1


@rule
def redeal(state, kit):
    other = 1 - state.player
    if kit.slip == Slip.redeal_idle:
        return
    if kit.slip == Slip.redeal_own_card:
        state.pile[state.cards[state.player]] += 1
        rules.draw(state, state.player)
    if kit.slip == Slip.redeal_remembers:
        state.spare = state.cards[other]
    if kit.slip == Slip.redeal_copies_card:
        state.pile[state.cards[other]] += 1
    rules.redeal(state, kit)


@rule
def payoff(state, seat):
    return np.nan if state.spare == 7 and state.forfeited else rules.payoff(state, seat)


@rule
def witness(state, kit, seat):
    event, who, card, where, detail = rules.witness(state, kit, seat)
    if kit.slip == Slip.witness_leaks and event == rules.Event.DEALT:
        card = state.event_card
    return event + 9 * (kit.slip == Slip.unnamed_event), who, card, where, detail


def configure(slip="none"):
    setup = leduc.configure()
    blank, kit = State.zeros(), Kit.zeros()
    for ours, theirs in ((blank, setup.blank), (kit, setup.kit)):
        for name in theirs.dtype.names:
            ours[name] = theirs[name]
    kit["slip"] = Slip[slip]
    blank["spare"] = 7 * (slip == "nan_payoff")
    return replace(setup, game="slips", options={"slip": slip}, record=State, blank=blank, kit=kit)


def check(setup, state):
    leduc.check(leduc.configure(max_raises=1 if setup.options["slip"] == "check_refuses" else 2), state)


def text(setup, state, viewer):
    slip = setup.options["slip"]
    if slip == "text_raises" and state.cards[rules.BOARD] != NO_CARD:
        return {}["board"]
    if slip == "text_crashes" and state.raises:
        ctypes.string_at(0)
    return leduc.text(setup, state, None if slip == "text_leaks" else viewer)


def narrate(setup, state, viewer):
    return leduc.narrate(setup, state, None if setup.options["slip"] == "narrate_leaks" else viewer)


def describe(setup, state, action):
    return "bet" if setup.options["slip"] == "same_words" else setup.actions[action]


def draw(setup, state, look):
    from ludogym.envs.pictures.scene import Scene, Text

    seat = 1 - look.viewer if setup.options["slip"] == "picture_leaks" else look.viewer
    return Scene(400, 100, "white", [Text(str(state.cards[seat]), 50, 50, 12)])


SPEC = replace(
    leduc.SPEC,
    name="slips",
    picture=f"{__name__}:draw",
    **{each.__name__: each for each in (proceed, act, legal, observe, reveal, redeal, payoff, witness)},
    **{each.__name__: each for each in (configure, check, text, narrate, describe)},
)


def undecorated(state):
    state.spare = 0


@rule
def proceed_with_undecorated(state, kit):
    undecorated(state)
    rules.proceed(state, kit)


@rule
def proceed_allocating(state, kit):
    state.spare = np.zeros(state.num_players).sum()
    rules.proceed(state, kit)


@rule
def proceed_misspelled(state, kit):
    state.sparre = 0


UNDECORATED = replace(SPEC, proceed=proceed_with_undecorated)
UNDECORATED_ITSELF = replace(SPEC, proceed=lambda state, kit: None)
ALLOCATING = replace(SPEC, proceed=proceed_allocating)
MISSPELLED = replace(SPEC, proceed=proceed_misspelled)
IDLE = replace(SPEC, configure=lambda slip="redeal_idle": configure(slip))
