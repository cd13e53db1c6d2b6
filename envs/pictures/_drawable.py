"""What drawing reads of a `Position` and a `Game`. They import this package, so it cannot import them."""

from typing import Any, Protocol, runtime_checkable

from ludogym.envs.setup import Setup


class Drawable(Protocol):
    setup: Setup

    @property
    def state(self) -> Any: ...

    @property
    def is_over(self) -> bool: ...

    def outcome(self) -> str: ...

    def text(self, viewer: int | None = None) -> str: ...

    def narrate(self, viewer: int | None = None) -> str: ...

    def check_viewer(self, viewer: int | None) -> int | None: ...


@runtime_checkable
class Decision(Protocol):
    """What a game has, and a position between two decisions lacks."""

    @property
    def current_player(self) -> int | None: ...

    def legal_actions(self) -> list[int]: ...
