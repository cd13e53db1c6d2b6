"""The third game with payoffs and options of its own. Each trick costs, so whoever wins most is paid least."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from support import tricks

from ludogym.envs.authoring.compiler import rule


@rule
def payoff(state, seat):
    return 0.1 * (tricks.HAND - state.num_players * state.tricks[seat])


def configure(
    num_players=2,
    deck=None,
    ante=1,
    rake: float | None = None,
    open_hands: bool = True,
    blinds: Sequence[int] = (),
    style: Literal["7", "8"] = "7",
    gifts: str = "none",
    margin: int = 0,
    seed: int = 0,
    on_fault: str = "nothing",
    entry_fee: int = 0,
):
    """The options after the deck change nothing in play."""
    setup = tricks.configure(num_players, deck)
    own = {"ante": ante, "rake": rake, "open_hands": open_hands, "blinds": list(blinds), "style": style, "gifts": gifts}
    own |= {"on_fault": on_fault, "entry_fee": entry_fee}
    return replace(setup, game="misere", options={**setup.options, **own, "margin": margin, "seed": seed})


MISERE = replace(tricks.SPEC, name="misere", configure=configure, payoff=payoff)
