"""A 95% interval for the mean of a few dozen simulated results, which may all happen to agree.

This is Wilson's score interval, extended from wins and losses to any bounded result. To test whether the true mean
could be some other value, imagine moving just enough probability to the lowest or the highest possible result to give
that mean, and use the variance of that mixture. For results of 0 and 1 it gives Wilson's interval exactly.
"""

import math

from ludogym.arena._stats.tally import Estimate, Z
from ludogym.envs.authoring.record import Array


def score_interval(results: Array, lowest: float, highest: float) -> Estimate:
    """The mean of independent results that lie from `lowest` to `highest`, with its interval."""
    mean = float(results.mean())
    variance = float(results.var())

    def toward(bound: float) -> float:
        # The probability w that is moved solves n * w² * distance² = Z² * (1 - w) * (variance + w * distance²).
        distance = bound - mean
        if not distance:
            return mean
        relative_variance = variance / distance**2
        a = len(results) / Z**2 + 1
        b = 1 - relative_variance
        moved = (b + math.sqrt(b * b + 4 * a * relative_variance)) / (2 * a)
        return mean + moved * distance

    return Estimate(mean, min(toward(lowest), mean), max(toward(highest), mean))
