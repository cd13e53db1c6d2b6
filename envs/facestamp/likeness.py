"""FaceStamp's symmetries, over which a network can share weights.

The rules treat all features alike, and all colours. The deck's counts are only roughly symmetric.
"""

import numpy as np

from ludogym.envs.authoring.contract import Likeness
from ludogym.envs.authoring.table import MAX_SEATS
from ludogym.envs.facestamp.cards import Type
from ludogym.envs.facestamp.state import NUM_FEATURES
from ludogym.envs.setup import Setup

NEITHER = (-1, -1)


def likeness(setup: Setup) -> Likeness:
    """Label each observation entry, trait and action with its (feature, colour), where -1 stands for none."""
    layout = setup.layout
    palette = range(setup.layout.shapes["unmatched"][1] // NUM_FEATURES)
    marks = [(feature, colour) for colour in palette for feature in range(NUM_FEATURES)]
    features = [(feature, -1) for feature in range(NUM_FEATURES)]
    colours = [(-1, colour) for colour in palette]
    observation = np.full((layout.size, 2), -1)
    observation[layout["missing"]] = features * MAX_SEATS
    observation[layout["unmatched"]] = marks * (MAX_SEATS - 1)
    actions = [NEITHER] * len(setup.kinds) + features + [NEITHER] * (MAX_SEATS + 1)
    return Likeness(observation, np.array(marks + features + colours + [NEITHER] * len(Type)), np.array(actions))
