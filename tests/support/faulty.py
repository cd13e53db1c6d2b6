"""The game of `tricks` with a mistake in its rules, which shows after the first trick. An option chooses it."""

from dataclasses import replace
from enum import IntEnum

import numpy as np
from support import tricks

from ludogym.envs.authoring import allow, ask, field, finish, rule, tell


class Fault(IntEnum):
    NONE = 0
    SPINS = 1
    SPINS_TELLING = 2
    SEAT_TOO_HIGH = 3
    NEGATIVE_SEAT = 4
    NO_MOVE = 5
    NEXT_ACTION = 6
    FAR_ACTION = 7
    NEGATIVE_ACTION = 8
    NO_WINNER = 9
    ABSENT_WINNER = 10
    ASKS_FOR_EVER = 11


class State(tricks.State):
    fault = field(np.int8, saved=False)


@rule
def showing(state):
    return state.fault * (state.played >= state.num_players)


@rule
def proceed(state, kit):
    fault = showing(state)
    if fault == Fault.SPINS_TELLING:
        tell(state, tricks.PLAYED, 0, 0, 0, 0)
    elif fault == Fault.SEAT_TOO_HIGH:
        ask(state, state.num_players)
    elif fault == Fault.NEGATIVE_SEAT:
        ask(state, -1)
    elif fault == Fault.NO_WINNER:
        finish(state, 0)
    elif fault == Fault.ABSENT_WINNER:
        finish(state, 1 << state.num_sides)
    elif fault == Fault.ASKS_FOR_EVER:
        state.played = state.num_players
        state.cards[1, 0] = 1
        ask(state, 1)
    elif fault != Fault.SPINS:
        tricks.proceed(state, kit)


@rule
def legal(state, kit):
    fault = showing(state)
    if fault != Fault.NO_MOVE:
        tricks.legal(state, kit)
    allow(state, kit.pass_action + 1, fault == Fault.NEXT_ACTION)
    allow(state, 1000, fault == Fault.FAR_ACTION)
    allow(state, -1, fault == Fault.NEGATIVE_ACTION)


@rule
def witness(state, kit, seat):
    return state.event, 0, state.event_card, -1, 0


def configure(fault=0):
    setup = tricks.configure()
    blank = State.zeros()
    for name in setup.blank.dtype.names:
        blank[name] = setup.blank[name]
    blank["fault"] = fault
    return replace(setup, game="faulty", options={"fault": int(fault)}, record=State, blank=blank)


SPEC = replace(
    tricks.SPEC,
    name="faulty",
    proceed=proceed,
    legal=legal,
    witness=witness,
    events=["played"],
    configure=configure,
    tables=({},),
)
