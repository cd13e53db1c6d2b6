"""The parts of a run that are the user's own code. No file holds them, so they are passed beside the checkpoint."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, printable
from ludogym.envs.setup import Setup

MakeNetwork = Callable[[Setup], Any]
Reward = Callable[[Array, Array, Array, Array], Any]

FUNCTIONS = ("network", "reward", "callback", "algorithm")  # The arguments of `train` that take the user's code.


@dataclass(frozen=True)
class Hooks:
    """The user's code that a learner needs. On Ray it is sent to every worker."""

    network: MakeNetwork | None = None
    reward: Reward | None = None
    teacher: Any = None  # A loaded policy.
    lockstep: bool = False  # A callback sees every report, and may stop the run at that very update.
    algorithm: Any = None  # A subclass of `Algorithm`.


@contextmanager
def blaming(subject: str) -> Iterator[None]:
    """Turn an exception into a LudogymError that says which of the user's functions raised it."""
    try:
        yield
    except Exception as error:
        if subject == "algorithm" and isinstance(error, LudogymError) and error.subject in FUNCTIONS:
            raise  # It comes from one of our checks, and names its cause already.
        cause = f"{type(error).__name__}: {printable(str(error))}"
        cure = "; to end a run early, return False, and raise once train() returns" if subject == "callback" else ""
        raise LudogymError(f"{subject} raised {cause.removesuffix(': ')}{cure}", subject=subject) from error
