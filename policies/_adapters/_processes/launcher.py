"""The launcher: a small server process that starts bots' processes, and makes sure that none outlives the referee.

It is run as a script, with an environment that holds no secrets. For each request it forks a *warden*, and the warden
forks the bot. The warden shares a socket with the referee, the *lifeline*. When the bot exits or the lifeline closes,
as it does even if the referee is killed, the warden ends the bot and everything that the bot has started.

A Python bot is forked from a launcher that has already imported Ludogym, as in multiprocessing's "forkserver" method.
A fresh process then takes milliseconds instead of a second, so every table of a tournament can have its own.

Only the standard library is imported at the top, so the launcher starts quickly for bots that are other programs.
"""

import ctypes
import glob
import importlib
import json
import os
import resource
import select
import signal
import socket
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

_PR_SET_CHILD_SUBREAPER = 36
_TERMINATE_SECONDS = 0.5  # Between SIGTERM, which a container's client passes on, and SIGKILL.
_KILL_SECONDS = 5  # Another user's process cannot be killed, so the warden gives up after this long.


def serve(control: socket.socket) -> None:
    """Start a bot for each request: three pipes for its standard streams, and a lifeline with one line of JSON."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Wardens that have finished leave no zombies.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A crashing bot must not fill the disk with core dumps.
    while descriptors := socket.recv_fds(control, 1, 4)[1]:
        *streams, last = descriptors
        with socket.socket(fileno=last) as lifeline, lifeline.makefile("rb") as reader:
            if (line := reader.readline()).endswith(b"\n"):
                request = json.loads(line)
                run = _runner(request)
                _fork(partial(_watch, control, lifeline, streams, request["folder"], run))
        for descriptor in streams:
            os.close(descriptor)
    with suppress(ChildProcessError):
        os.wait()  # With SIGCHLD ignored, this returns once every warden has gone.


def _runner(request: dict[str, Any]) -> Callable[[], None]:
    """What the bot's process is to do: become the program in `words`, or else host a Python bot."""
    if "words" in request:
        return partial(_become, request["words"])
    sys.path[:] = request["path"]
    host = importlib.import_module(request["host"])
    return partial(host.serve, host.table_setup(request["entry"], request["options"]))


def _become(words: list[str]) -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the program would inherit that.
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(words[0], words)
    except OSError as error:
        advice = (
            "; its first line must be #! and an interpreter, with a Unix line end" if os.path.isfile(words[0]) else ""
        )
        print(f"cannot run {os.path.basename(words[0])}: {error.strerror}{advice}", file=sys.stderr, flush=True)
        os._exit(127)


def _fork(run: Callable[[], None]) -> int:
    """Call a function in a new process, and return that process's id."""
    if pid := os.fork():
        return pid
    try:
        run()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _watch(
    control: socket.socket, lifeline: socket.socket, streams: list[int], folder: str, run: Callable[[], None]
) -> None:
    """The warden. It sends an empty line once the bot is started, and the exit status if the bot ends by itself."""
    control.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if sys.platform == "linux":  # Orphans among the bot's descendants become our children, even if they daemonize.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def start() -> None:
        os.setsid()
        os.close(lifeline.detach())
        for number, descriptor in enumerate(streams):
            os.dup2(descriptor, number)
            os.close(descriptor)
        with suppress(OSError):  # Another node of a cluster may have no such folder.
            os.chdir(folder)
        run()

    bot = _fork(start)
    for descriptor in streams:
        os.close(descriptor)
    wakeups, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    status = None
    try:
        with suppress(OSError):
            lifeline.sendall(b"\n")
            watched = [lifeline.fileno(), wakeups]
            while (status := _reap(bot)) is None and watched[0] not in select.select(watched, [], [])[0]:
                os.read(wakeups, 4096)
    finally:
        _end_everything(bot, running=status is None)
    if status is not None:
        with suppress(OSError):
            lifeline.sendall(b"%d" % status)


def _reap(bot: int) -> int | None:
    """Collect the children that have ended, and return the bot's exit status if it is among them."""
    while (ended := os.waitpid(-1, os.WNOHANG))[0]:
        if ended[0] == bot:
            return os.waitstatus_to_exitcode(ended[1])
    return None


def _end_everything(bot: int, running: bool) -> None:
    """End the bot's process group, and then any descendants that have left that group."""
    if running:
        os.kill(bot, signal.SIGTERM)
        deadline = time.monotonic() + _TERMINATE_SECONDS
        while _reap(bot) is None and time.monotonic() < deadline:
            time.sleep(0.002)
    with suppress(OSError):
        os.killpg(bot, signal.SIGKILL)
    deadline = time.monotonic() + _KILL_SECONDS
    with suppress(ChildProcessError):  # No child is left.
        while time.monotonic() < deadline:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for child in _children():
                    with suppress(OSError):
                        os.kill(child, signal.SIGKILL)
                time.sleep(0.002)


def _children() -> list[int]:
    """The ids of this process's own children, where there is a /proc to list them."""
    found = []
    for path in glob.glob("/proc/[0-9]*/stat"):
        with suppress(OSError, IndexError), open(path, "rb") as file:
            if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(path.split("/")[2]))
    return found


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)  # Unloading numba would keep the referee waiting.
