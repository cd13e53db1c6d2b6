"""What a cluster's workers and their driver leave for each other, in place of a shared folder."""

from dataclasses import dataclass, field
from typing import Any

from ludogym.envs.errors import LudogymError

RETRIES = 5  # Restarts with no checkpoint between them. Not endless: a bot that crashes a worker would do so again.


@dataclass
class Mail:
    """What has come since the driver last looked. A newer report displaces an older one, unless that one is due."""

    saved: bytes | None = None  # A pickled report with a checkpoint.
    progress: bytes | None = None  # A later one without.
    fault: LudogymError | None = None
    due: list[bytes] = field(default_factory=list)  # Earlier than those two: reports that may not be dropped.

    def reports(self) -> list[bytes]:
        """Oldest first."""
        return [*self.due, *filter(None, (self.saved, self.progress))]


class Mailbox:
    """A Ray actor on the driver's node, so it outlives any worker. It never opens what it holds."""

    def __init__(self, parcel: Any) -> None:
        self._parcel, self._mail = parcel, Mail()
        self._saved: bytes | None = None
        self._addresses: dict[str, bytes] = {}
        self._attempts = self._fruitless = self._in_hand = 0
        self._stop = self._closed = False
        self._trouble: str | None = None
        self._controller: Any = None

    def begin_attempt(self) -> int:
        """Count a start of the workers, and give it a number of its own."""
        if self._fruitless > RETRIES:
            trouble = self._trouble or "a bot may be crashing them"
            self.fail(LudogymError(f"Ray's workers died {RETRIES + 1} times without a checkpoint: {trouble}"))
        self._attempts, self._fruitless, self._trouble = self._attempts + 1, self._fruitless + 1, None
        self._addresses.clear()
        return self._attempts

    def starting_point(self) -> tuple[Any, bytes | None]:
        """The driver's parcel, and the latest report with a checkpoint if there has been one."""
        return self._parcel, self._saved

    def post(self, report: bytes, has_checkpoint: bool, last: bool, *, due: bool = False) -> None:
        if self._closed:
            return
        mail = self._mail
        if has_checkpoint:
            self._saved, self._fruitless, self._closed = report, 0, last
            mail.saved, mail.progress = report, None
        else:
            mail.progress = report
        if due:
            self._mail = Mail(due=mail.reports())

    def backlog(self) -> int:
        """How many due reports the driver has yet to deal with. It has done so when it comes back for more."""
        return len(self._mail.due) + self._in_hand

    def fail(self, fault: LudogymError) -> None:
        """End the run: starting again would not help."""
        if not self._closed:
            self._mail.fault, self._closed = fault, True

    def note_trouble(self, trouble: str) -> None:
        """The first of an attempt is kept: the other workers then fail for want of that one."""
        self._trouble = self._trouble or trouble

    def collect(self, stop: bool) -> Mail:
        mail, self._mail, self._stop = self._mail, Mail(), stop
        self._in_hand = len(mail.due)
        return mail

    def stop_asked(self) -> bool:
        return self._stop

    def publish(self, key: str, value: bytes) -> None:
        self._addresses[key] = value

    def look_up(self, key: str) -> bytes | None:
        return self._addresses.get(key)

    def set_controller(self, controller: Any) -> None:
        """For a caller that runs the workers from an actor of its own, and needs a handle on it."""
        self._controller = controller

    def controller(self) -> Any:
        return self._controller
