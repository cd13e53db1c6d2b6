"""The suite's score: a bot's mean share of the wins, rescaled so that the two anchors score 0 and 100.

The tasks are independent matches, each with a 95% interval of its own. Those are combined by the method of variance
estimates recovery (MOVER, Zou and Donner): distances to the lower ends add in quadrature, and so do those to the upper
ends. Unlike a sum of standard errors, that keeps the asymmetry of short matches and of shares near 0. The anchors'
errors enter the ratio to first order.
"""

import math
from collections.abc import Sequence

from ludogym.arena._evaluation.suites import HUNDRED, ZERO, Task
from ludogym.arena._stats.tally import Estimate, Z


def normalised_score(shares: Sequence[Estimate], tasks: Sequence[Task]) -> Estimate:
    """The score, with its interval, of a bot that won these shares in these tasks."""
    bot = mean_share(shares)
    zero = mean_share([task.anchors[ZERO] for task in tasks])
    hundred = mean_share([task.anchors[HUNDRED] for task in tasks])
    scale = hundred.value - zero.value
    score = (bot.value - zero.value) / scale
    anchors_error = math.hypot((1 - score) * (zero.high - zero.low) / 2, score * (hundred.high - hundred.low) / 2)
    below = math.hypot(bot.value - bot.low, anchors_error) / scale
    above = math.hypot(bot.high - bot.value, anchors_error) / scale
    return Estimate(100 * score, 100 * (score - below), 100 * (score + above))


def standard_error(shares: Sequence[Estimate], tasks: Sequence[Task]) -> float:
    """The part of a score's error that comes from the bot's own games. The anchors' part is the same for all bots."""
    bot = mean_share(shares)
    scale = sum(task.anchors[HUNDRED].value - task.anchors[ZERO].value for task in tasks) / len(tasks)
    return 100 * (bot.high - bot.low) / (2 * Z) / scale


def mean_share(shares: Sequence[Estimate]) -> Estimate:
    """The mean of independent estimates, with its interval."""
    mean = math.fsum(share.value for share in shares) / len(shares)
    below = math.hypot(*(share.value - share.low for share in shares)) / len(shares)
    above = math.hypot(*(share.high - share.value for share in shares)) / len(shares)
    return Estimate(mean, mean - below, mean + above)
