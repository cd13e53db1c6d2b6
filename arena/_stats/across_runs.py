"""95% intervals whose unit is the training run: Student's t for one method's mean, and Welch's for a difference.

With 3 to 10 runs a bootstrap interval is far too narrow, while these hold their level unless the scores are skewed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ludogym.arena._stats.tally import Estimate

FEWEST_RUNS = 3  # Two runs say next to nothing about the spread between seeds.


def mean_interval(values: Any) -> tuple[Any, Any, Any]:
    """The mean over the first axis, which holds the runs, and the lower and upper ends of its interval."""
    values = np.asarray(values, np.float64)
    mean = values.mean(0)
    reach = stdtrit(len(values) - 1, 0.975) * values.std(0, ddof=1) / np.sqrt(len(values))
    return mean, mean - reach, mean + reach


def difference_interval(first: Sequence[float], second: Sequence[float], least_deviation: float) -> Estimate:
    """The first group's mean less the second's, with Welch's interval.

    `least_deviation` is the noise with which one run is measured. A few runs may happen to agree more closely than
    that, or play so alike that they share their luck, so no group's standard deviation is taken to be smaller.
    """
    groups = (first, second)
    sizes = np.array([len(group) for group in groups])
    variances = np.array([max(np.var(group, ddof=1), least_deviation**2) for group in groups]) / sizes  # Of the means.
    degrees_of_freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    reach = float(stdtrit(degrees_of_freedom, 0.975) * np.sqrt(variances.sum()))
    difference = float(np.mean(first) - np.mean(second))
    return Estimate(difference, difference - reach, difference + reach)
