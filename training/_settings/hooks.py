"""The user's own parts of a run. They are code, so no file holds them: they travel beside the checkpoint."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, printable
from ludogym.envs.setup import Setup

MakeNetwork = Callable[[Setup], Any]
Reward = Callable[[Array, Array, Array, Array], Any]


@dataclass(frozen=True)
class Hooks:
    network: MakeNetwork | None = None
    reward: Reward | None = None
    teacher: Any = None  # A loaded policy.
    lockstep: bool = False  # Somebody watches every report, and may stop the run at that very update.


@contextmanager
def blaming(subject: str) -> Iterator[None]:
    """Say which of the user's functions raised."""
    try:
        yield
    except Exception as error:
        cause = f"{type(error).__name__}: {printable(str(error))}"
        raise LudogymError(f"{subject} raised {cause}", subject=subject) from error
