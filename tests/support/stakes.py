"""The game of `tricks` with payoffs of its own, events, and no action for passing."""

from dataclasses import replace

from support import tricks

from ludogym.envs.authoring import rule


@rule
def payoff(state, seat):
    return 2 * state.tricks[seat] - tricks.HAND - 10 * (state.forfeited and state.player == seat)


@rule
def witness(state, kit, seat):
    """Each seat is told of the others' cards alone, which leaves its own decisions to the engine."""
    return state.event * (state.event_who != seat), 1, state.event_card, -1, 0


def configure(history=0):
    return replace(tricks.configure(), game="stakes", options={"history": history}, actions=tricks.CARDS)


SPEC = replace(tricks.SPEC, name="stakes", configure=configure, payoff=payoff, witness=witness, events=["played"])
