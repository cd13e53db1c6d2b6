"""The mailbox: a Ray actor through which workers and their driver exchange messages, without a shared folder."""

from dataclasses import dataclass, field
from typing import Any

from ludogym.envs.errors import LudogymError

# How often the workers are restarted with no new checkpoint in between. A bot that crashes one would do so for ever.
RETRIES = 5


@dataclass
class Mail:
    """The messages since the driver last looked. A newer report replaces an older one, unless that one is *due*.

    A report is due if `keep_every`, `eval_every` or a callback needs it.
    """

    saved: bytes | None = None  # A pickled report with a checkpoint.
    progress: bytes | None = None  # A later report, with no checkpoint.
    fault: LudogymError | None = None
    due: list[bytes] = field(default_factory=list)  # Earlier than those two: reports that may not be dropped.

    def reports(self) -> list[bytes]:
        """Oldest first."""
        return [*self.due, *filter(None, (self.saved, self.progress))]


class Mailbox:
    """A Ray actor on the driver's node, so it outlives any worker. It never unpickles the messages."""

    def __init__(self, parcel: Any) -> None:
        self._payload = parcel
        self._mail = Mail()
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
        self._attempts = self._attempts + 1
        self._fruitless = self._fruitless + 1
        self._trouble = None
        self._addresses.clear()
        return self._attempts

    def starting_point(self) -> tuple[Any, bytes | None]:
        """The driver's payload, and the latest report with a checkpoint if there has been one."""
        return self._payload, self._saved

    def post(self, report: bytes, has_checkpoint: bool, last: bool, *, due: bool = False) -> None:
        if self._closed:
            return
        mail = self._mail
        if has_checkpoint:
            self._saved = report
            self._fruitless = 0
            self._closed = last
            mail.saved = report
            mail.progress = None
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
            self._mail.fault = fault
            self._closed = True

    def note_trouble(self, trouble: str) -> None:
        """Keep an attempt's first error. The later ones only come from workers that have lost their peer."""
        self._trouble = self._trouble or trouble

    def collect(self, stop: bool) -> Mail:
        mail = self._mail
        self._mail = Mail()
        self._stop = stop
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
