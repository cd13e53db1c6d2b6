"""Loading the bots of a match or a tournament: in this process or in their own, and forgiving those that fail."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from ludogym.arena._contests.referee import Contestant, OnFault, Referee, Retirement, is_users_python
from ludogym.arena._league.logs import Logs
from ludogym.arena._ray.own_code import dumps_with_own_code, game_packages, module_file
from ludogym.arena._records.records import MAX_NAME
from ludogym.envs._bots.language import Failure, reads_words
from ludogym.envs.batch import Batch
from ludogym.envs.errors import LudogymError, one_of, printable, shown
from ludogym.envs.players import close_games, prepare
from ludogym.envs.registry import find_game
from ludogym.envs.setup import Setup
from ludogym.policies._adapters._processes.log import Entry
from ludogym.policies._adapters.hosted import HostedBot
from ludogym.policies._adapters.program import ProgramBot
from ludogym.policies._forms import (
    OPENAI_PREFIX,
    PROGRAM_PREFIX,
    bot_name,
    factory,
    is_onnx_file,
    is_policy_file,
    labelled,
    python_file,
    sb3_file,
)
from ludogym.policies.loading import load_policies

MAX_MOVE_SECONDS = 86_400


class Contestants(NamedTuple):
    """The loaded bots, in the order given."""

    policies: list[Any]  # None for a bot that could not be loaded.
    names: list[str]
    failures: dict[int, Failure]  # Why not, by the bot's place.

    def reordered(self, places: Sequence[int]) -> Contestants:
        """The same bots in another order, given by their present places."""
        failures = {new: self.failures[old] for new, old in enumerate(places) if old in self.failures}
        return Contestants([self.policies[old] for old in places], [self.names[old] for old in places], failures)

    def try_out(
        self, places: Iterable[int], setup: Setup, on_fault: OnFault, logs: Logs, plays: bool
    ) -> dict[int, Retirement]:
        """Find those of the bots that cannot take part, and say why in their logs. If faults stop the run, raise.

        A bot that runs in a process is started, to see whether it loads. If it `plays`, it must also make one move of
        a trial game, in which it holds every seat; its process is then ended, so that few are alive at once.
        """
        barred = {}
        for place in places:
            policy = self.policies[place]
            name = self.names[place]
            retirement = Retirement(self.failures[place], forfeits=True) if policy is None else None
            if isinstance(policy, ProgramBot):
                bot = Contestant(policy, name, on_fault, None)
                retirement = _trial(bot, setup, on_fault, plays and on_fault != "stop")
                if plays:
                    policy.close()
                logs.add(name, bot.log.take(), [])
            if retirement and on_fault == "stop":
                raise LudogymError(f"bot '{printable(name)}' {retirement.failure.reason}")
            if retirement:
                logs.add(name, [Entry(f"It takes no part, since it {retirement.failure.reason}", is_note=True)], [])
                barred[place] = retirement
        return barred


def check_fault_rules(on_fault: Any, move_seconds: Any) -> tuple[OnFault, float | None]:
    on_fault = one_of("on_fault", on_fault, ("stop", "forfeit", "random"))
    if move_seconds is None:
        return on_fault, None
    if isinstance(move_seconds, bool) or not isinstance(move_seconds, Real) or not 0 < move_seconds <= MAX_MOVE_SECONDS:  # type: ignore[operator]
        raise LudogymError(
            f"move_seconds must be a number above 0 and up to {MAX_MOVE_SECONDS:,}, not {shown(move_seconds)}",
            subject="move_seconds",
        )
    return on_fault, float(move_seconds)


def load_contestants(bots: Sequence[Any], setup: Setup, on_fault: OnFault, move_seconds: float | None) -> Contestants:
    """Load each bot. With a clock, a user's Python code is not even imported here, but only in a process of its own.

    Unless faults stop the run, a file that exists and fails to load is a fault of that bot. A name that leads to no
    file is always the caller's mistake, and raises. Built-in bots and policy files run no code of the user's, and a
    language model has a timeout of its own, so all those stay in this process.
    """
    loaded = Contestants([], [], {})
    shared: dict[Any, Any] = {}  # A bot that is given twice is loaded once.
    for place, spec in enumerate(bots):
        bot = labelled(spec).bot
        key = bot if isinstance(bot, str) else id(bot)
        try:
            if move_seconds is not None and isinstance(bot, str) and _has_file(bot) and not is_policy_file(bot):
                policy = HostedBot(bot, printable(bot))
            else:
                policy = shared[key] = shared[key] if key in shared else load_policies([spec], setup)[0]
        except Exception as error:
            if on_fault == "stop" or not isinstance(bot, str) or not _has_file(bot):
                raise
            policy = None
            reason = str(error).removeprefix(f"cannot load the bot '{printable(bot)}': ")
            loaded.failures[place] = Failure("error", f"could not be loaded: {printable(reason)}")
        name = printable(labelled(spec).label or bot) if policy is None else bot_name(spec, policy)
        if move_seconds is not None and is_users_python(policy) and not reads_words(policy):
            policy = _hosted_copy(policy, name, setup)
        if isinstance(policy, ProgramBot):  # Each entry gets its own process, so that none sees another's cards.
            policy = copy.deepcopy(policy)
            policy.move_seconds = move_seconds
        loaded.policies.append(policy)
        loaded.names.append(name[:MAX_NAME])
    return loaded


def _trial(bot: Contestant, setup: Setup, on_fault: OnFault, plays: bool) -> Retirement | None:
    """Why a bot in a process of its own is to take no part, or None if it passes."""
    try:
        if failure := bot.policy.start_failure(setup):
            return Retirement(failure, forfeits=True)
        if plays and (failure := _first_move_failure(bot, setup)):
            reason = f"made no move in a trial game: it {failure.reason}"
            return Retirement(Failure(failure.kind, reason), forfeits=on_fault == "forfeit")
        return None
    except KeyboardInterrupt as error:
        vars(error)["bot"] = bot.name
        raise


def close_processes(policies: Iterable[Any]) -> None:
    """End the processes of those bots that have any."""
    for policy in policies:
        if isinstance(policy, ProgramBot):
            policy.close()


def _first_move_failure(bot: Contestant, setup: Setup) -> Failure | None:
    """Ask the bot move after move, playing a random one after each fault, until it answers one or is retired."""
    referee = Referee({0: bot}, "random")
    batch = Batch(setup, 1)
    prepare(batch, [bot.policy])
    batch.deal(np.zeros(1, np.uint64))
    while not batch.over()[0] and not bot.retirement:
        referee.take_turn(bot, batch, batch.all_rows)
        if not bot.faults_in_a_row:
            break
    close_games(batch)
    return Failure(next(iter(bot.conduct.faults)), bot.conduct.first_fault) if bot.faults_in_a_row else None


def _has_file(bot: str) -> bool:
    """Whether the spelling leads to a file of Python code or of a model. Nothing is imported to find out."""
    if is_policy_file(bot) or is_onnx_file(bot):
        return os.path.isfile(bot)
    if model := sb3_file(bot):
        return os.path.isfile(model)
    if in_file := python_file(bot):
        return os.path.isfile(in_file.source) or _is_in_module(bot)
    return not bot.startswith((PROGRAM_PREFIX, OPENAI_PREFIX)) and _is_in_module(bot)


def _is_in_module(bot: str) -> bool:
    return (reference := factory(bot)) is not None and module_file(reference.source) is not None


def _hosted_copy(policy: Any, name: str, setup: Setup) -> HostedBot:
    try:
        return HostedBot(dumps_with_own_code(cloudpickle, policy, game_packages(find_game(setup.game))), name)
    except Exception as error:
        raise LudogymError(f"bot '{name}' cannot be sent to a process of its own: {printable(str(error))}") from None
