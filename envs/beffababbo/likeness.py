"""BeffaBabbo's rules treat a player's three opponents alike, but for their order."""

import numpy as np

from ludogym.envs.beffababbo.state import CIRCLE, OWNER_AT
from ludogym.envs.contract import Likeness
from ludogym.envs.setup import Setup

OPPONENT = np.arange(CIRCLE) - 1  # By character, counted from the player's.


def likeness(setup: Setup) -> Likeness:
    """Each row is (opponent,)."""
    assert setup.traits is not None
    observation = np.full(setup.layout.size, -1)
    part = setup.layout.split(observation)
    for name in ("players", "first", "column", "won", "sizes", "bombed", "waiting", "waiting_zone", "waiting_origin"):
        part[name][..., :CIRCLE] = OPPONENT
    for name in ("defences", "filled", "around_mine", "my_parcels"):
        part[name][:] = OPPONENT[:, None]
    for name in ("thief", "waiting_card"):
        part[name][..., OWNER_AT:] = OPPONENT
    part["lead"][:] = OPPONENT[1:]
    part["my_parcels"][1:, OWNER_AT + 1 :] = -1  # These are about two opponents at once.
    traits = np.full(setup.traits.shape[1], -1)
    traits[-CIRCLE:] = OPPONENT
    actions = np.full(setup.num_actions, -1)
    actions[len(setup.kinds) : -1] = OPPONENT
    return Likeness(observation[:, None], traits[:, None], actions[:, None], general=0.4)
