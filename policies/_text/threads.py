"""Waiting for several calls at once.

`ThreadPoolExecutor` would not do: Python joins its threads at exit, so Ctrl-C would wait for every slow reply.
"""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_concurrently(
    work: Callable[[Item, threading.Event], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """Return `work(item, stopped)` for each item, in order, from up to `threads` threads.

    After an error or Ctrl-C, `stopped` is set and no further item is begun. An error is raised once the items under
    way are done, whereas Ctrl-C does not wait for them. With a limit of one thread, the caller's does the work.
    """
    stopped = threading.Event()
    if threads == 1:
        return [work(item, stopped) for item in items]
    waiting = deque(enumerate(items))
    results: dict[int, Result] = {}
    errors: list[BaseException] = []

    def serve() -> None:
        while not stopped.is_set():
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[index] = work(item, stopped)
            except BaseException as error:
                errors.append(error)
                stopped.set()

    workers = [threading.Thread(target=serve, daemon=True) for _ in range(min(threads, len(items)))]
    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    finally:
        stopped.set()
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(items))]
