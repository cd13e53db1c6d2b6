"""The referee's side of a bot's process: its pipes, read under a clock and within limits, and its end."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from ludogym.envs._bots.language import Failure, ServerError
from ludogym.envs.errors import LudogymError, printable

MAX_LINE = 1 << 16
EXIT_SECONDS = 1.0  # How long a program may take to exit once its input has ended.
_LAST_WORDS = 300  # Bytes of its standard error that are quoted when a program dies.

# All that a bot gets of our environment: what it takes to find and run programs. Any other variable may be a secret.
PASSED_VARIABLES = (
    *("PATH", "HOME", "USER", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "LD_LIBRARY_PATH"),
    *("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "NODE_PATH", "JAVA_HOME", "XDG_RUNTIME_DIR", "XDG_CACHE_HOME"),
    *("NUMBA_CACHE_DIR", "LUDOGYM_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "CUDA_VISIBLE_DEVICES"),
)


class LauncherError(ServerError):
    """This machine could not start a process. As when a server fails, no bot is at fault and the run stops."""


class ChildFailed(Exception):
    """The process gave no answer that can be used, and has to be replaced."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(kind, reason)
        self.failure = Failure(kind, reason)


class _Launcher:
    """This process's connection to its launcher, which runs from the first request until nobody holds it."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget the launcher. A forked copy of this process does so, and starts its own."""
        self._lock = threading.RLock()
        self._holders = 0
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep the launcher running between the bots that are started inside the block."""
        owner = os.getpid()
        with self._lock:
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                if os.getpid() == owner:
                    self._holders -= 1
                    if not self._holders:
                        self._stop()

    def request(self, descriptors: list[int]) -> None:
        with self._lock:
            if self._running is None or self._running[0].poll() is not None:
                self._stop()
                self._running = self._start()
            socket.send_fds(self._running[1], [b"\n"], descriptors)

    @staticmethod
    def _start() -> tuple[subprocess.Popen[bytes], socket.socket]:
        ours, theirs = socket.socketpair()
        environment = {name: os.environ[name] for name in PASSED_VARIABLES if name in os.environ}
        environment["PYTHONHASHSEED"] = "0"  # A bot that iterates over a set then plays alike in every run.
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("launcher.py"), str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=environment,
                start_new_session=True,  # Ctrl-C is for the referee, which then ends the bots in order.
            )
        return process, ours

    def _stop(self) -> None:
        if self._running:
            process, control = self._running
            self._running = None
            with control, suppress(OSError):
                control.shutdown(socket.SHUT_RDWR)
            process.wait()


launcher = _Launcher()
if os.name == "posix":
    os.register_at_fork(after_in_child=launcher.reset)


def require_posix() -> None:
    if os.name != "posix":
        raise LudogymError("a bot in a process of its own needs Linux or macOS; on Windows, use WSL")


class Child:
    """A running bot. Writing to it never blocks, and reading from it takes bounded time and memory.

    Args:
        request: What the launcher is to run.
        log: Called with each piece of the bot's standard error.
    """

    def __init__(self, request: dict[str, Any], log: Callable[[bytes], None]) -> None:
        self._log = log
        self._owner = os.getpid()
        self._outgoing = bytearray()
        self._incoming = bytearray()
        self._last_words = b""
        self._resources = ExitStack()
        try:
            self._start(request)
        except BaseException as error:
            self._resources.close()
            if isinstance(error, OSError):
                raise LauncherError(f"cannot start a process for a bot: {error}") from None
            raise

    def _start(self, request: dict[str, Any]) -> None:
        keep = self._resources.enter_context
        keep(launcher.held())
        with ExitStack() as their_ends:
            self._lifeline, their_lifeline = socket.socketpair()
            keep(self._lifeline)
            their_ends.enter_context(their_lifeline)
            ours = []
            theirs = []
            for mode in ("wb", "rb", "rb"):
                reader, writer = os.pipe()
                own, other = (writer, reader) if mode == "wb" else (reader, writer)
                their_ends.callback(os.close, other)
                theirs.append(other)
                ours.append(keep(open(own, mode, buffering=0)))  # noqa: SIM115
                os.set_blocking(own, False)
            self._input, self._output, self._errors = ours
            launcher.request([*theirs, their_lifeline.fileno()])
        self._lifeline.sendall(json.dumps(request).encode() + b"\n")
        if not self._lifeline.recv(1):
            raise ConnectionError("the launcher ended")

    @property
    def is_out_of_step(self) -> bool:
        """Once every move has its answer: whether the bot wrote more than that, or answered what it has not read."""
        return bool(self._outgoing or self._incoming.strip())

    def send(self, text: str) -> None:
        """Queue some lines, and write as much as the pipe takes now."""
        self._outgoing += text.encode()
        self._write()

    def read_line(self, seconds: float | None) -> bytes:
        """The next line that is not blank. Raises `ChildFailed` if none comes within `seconds`, or ever."""
        started = time.monotonic()
        late = False
        while not (line := self._buffered_line()):
            if len(self._incoming) > MAX_LINE:
                raise ChildFailed("unreadable", f"wrote a line of more than {MAX_LINE:,} bytes")
            if late:
                raise ChildFailed("timeout", "did not answer in time")
            left = None if seconds is None else started + seconds - time.monotonic()
            late = left is not None and left <= 0  # There is one more look, in case it was we who were held up.
            if self._exchange(self._output, left):
                if (data := self._output.read(MAX_LINE)) == b"":
                    raise ChildFailed("error", self._cause_of_death())
                self._incoming += data or b""
        return line

    def abort(self) -> None:
        """Have the process killed. Any thread may call this; one that waits in `read_line` then gets its error."""
        with suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_WR)

    def close(self, seconds: float = EXIT_SECONDS) -> int | None:
        """End the bot's input, give it some seconds to exit, and then kill it and all that it started.

        Returns its exit status if it ended by itself.
        """
        with self._resources:
            if os.getpid() != self._owner or self._lifeline.fileno() < 0:
                return None
            try:
                deadline = time.monotonic() + seconds
                while (left := deadline - time.monotonic()) > 0:
                    if not self._outgoing:
                        self._input.close()
                    if self._exchange(self._lifeline, left):
                        break
            finally:
                self.abort()
                status = self._lifeline.recv(16)  # The warden is silent until every process has ended.
            self._read_errors()
            return int(status) if status else None

    def _buffered_line(self) -> bytes:
        while (end := self._incoming.find(b"\n")) >= 0:
            line = bytes(self._incoming[:end]).strip()
            del self._incoming[: end + 1]
            if line:
                return line
        return b""

    def _exchange(self, awaited: Any, seconds: float | None) -> bool:
        """Wait for any pipe to be ready, feed the input, drain the log, and say whether `awaited` can be read."""
        poll = select.poll()
        poll.register(awaited, select.POLLIN)
        if not self._errors.closed:
            poll.register(self._errors, select.POLLIN)
        if self._outgoing:
            poll.register(self._input, select.POLLOUT)
        ready = dict(poll.poll(None if seconds is None else 1000 * max(seconds, 0)))
        self._write()
        if not self._errors.closed and self._errors.fileno() in ready:
            self._read_errors()
        return awaited.fileno() in ready

    def _write(self) -> None:
        try:
            if self._outgoing:
                del self._outgoing[: self._input.write(self._outgoing) or 0]
        except BrokenPipeError:  # Its exit or its silence is what counts as the fault.
            self._outgoing.clear()

    def _read_errors(self) -> None:
        data = None if self._errors.closed else self._errors.read(MAX_LINE)
        if data:
            self._last_words = (self._last_words + data)[-_LAST_WORDS:]
            self._log(data)
        elif data is not None:
            self._errors.close()

    def _cause_of_death(self) -> str:
        status = self.close()
        if status is None:
            cause = "closed its output"
        elif status >= 0:
            cause = f"exited with status {status}"
        else:
            cause = f"was ended by signal {-status} ({signal.strsignal(-status)})"
        last_line = self._last_words.decode(errors="replace").strip().rpartition("\n")[2]
        return f"{cause}, after writing: {printable(last_line)}" if last_line else cause
