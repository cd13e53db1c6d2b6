"""An equivariant linear layer: its weights are tied across a game's symmetries, such as swapping two colours.

Every input and output has a *place*: the feature and the colour that it is about, say, or neither. Units that do the
same job at different places form a *channel*. A tied weight depends only on the two channels and on which parts of the
two places agree, so what is learned about red eyes holds at once for blue ears. Each connection also has a weight of
its own, which learns more slowly, for whatever breaks the symmetry.
"""

from collections import Counter
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn

from ludogym.envs.authoring.record import Array

OWN_PACE = 0.25  # How fast a connection's own weight learns, relative to a tied one.
GENERAL = 0.25  # The share of hidden units that are about no one member of a family.


def hidden_places(width: int, family_sizes: list[int]) -> Array:
    """Places for a hidden layer's units: whole channels about one member of each family, or of fewer, or of none."""
    places: list[tuple[int, ...]] = []
    for used in product((True, False), repeat=len(family_sizes)):
        channel = list(product(*(range(size) if use else [-1] for size, use in zip(family_sizes, used, strict=True))))
        share = np.prod([1 - GENERAL if use else GENERAL for use in used])
        places += channel * int(width * share / len(channel))
    return np.array(places + [(-1,) * len(family_sizes)] * (width - len(places))).reshape(width, len(family_sizes))


def _channels(places: Array) -> Array:
    """Each unit's channel. The nth unit at one place does the same job as the nth at any other place of its sort."""
    seen: Counter[tuple[int, ...]] = Counter()
    numbers: dict[tuple[int, ...], int] = {}
    channels = []
    for place in map(tuple, places.tolist()):
        channels.append(numbers.setdefault((seen[place], *(member >= 0 for member in place)), len(numbers)))
        seen[place] += 1
    return np.array(channels)


class TiedLinear(nn.Module):
    """A linear layer between units at these places, whose initial weights are scaled by `gain`.

    `loose` marks the inputs whose weights are not tied at all.
    """

    def __init__(self, inputs: Array, outputs: Array, gain: float, loose: Array | None = None) -> None:
        super().__init__()
        agreement = ((outputs[:, None] == inputs) & (inputs >= 0)) @ (1 << np.arange(inputs.shape[1]))
        within_row = (_channels(inputs) << inputs.shape[1]) + agreement
        ties = np.unique(_channels(outputs)[:, None] * (within_row.max() + 1) + within_row, return_inverse=True)[1]
        ties = ties.reshape(agreement.shape)
        # A weight that one unit applies to many inputs would swamp the others, so it is scaled down.
        scale = np.array([np.bincount(row)[row] for row in within_row]) ** -0.75
        if loose is not None:
            scale[:, loose] = 0
        self.register_buffer("ties", torch.tensor(ties.ravel()), persistent=False)
        self.register_buffer("scale", torch.tensor(scale, dtype=torch.float32), persistent=False)
        self.register_buffer("channels", torch.tensor(_channels(outputs)), persistent=False)
        spread = gain / float(np.sqrt((scale ** (4 / 3)).sum(1).mean()))
        self.tied = nn.Parameter(spread * torch.randn(int(ties.max()) + 1))
        self.tied_bias = nn.Parameter(torch.zeros(int(self.channels.max()) + 1))
        self.own = nn.Parameter(torch.zeros(agreement.shape))
        self.own_bias = nn.Parameter(torch.zeros(len(outputs)))

    def weights(self) -> tuple[Tensor, Tensor]:
        tied = self.tied.index_select(0, self.ties).view_as(self.scale) * self.scale
        return tied.add(self.own, alpha=OWN_PACE), self.tied_bias[self.channels].add(self.own_bias, alpha=OWN_PACE)

    @torch.no_grad()
    def assign(self, weight: Tensor, bias: Tensor) -> None:
        """Take any weights, by putting them all into the connections' own parts."""
        self.tied.zero_()
        self.tied_bias.zero_()
        self.own.copy_(weight / OWN_PACE)
        self.own_bias.copy_(bias / OWN_PACE)
