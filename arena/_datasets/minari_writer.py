"""A small program that adds episodes to a Minari dataset: `python minari_writer.py FOLDER`.

HDF5 crashes its process when a write fails, as on a full disk. The export therefore runs this as a child process. Its
standard input is a stream of pickles from that parent: one for each episode, and then None. If anything fails, it
prints the error and exits with status 1.
"""

import os
import pickle
import sys
from collections.abc import Iterator
from typing import Any, NoReturn


def main(folder: str) -> None:
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage

    metadata = []

    def episodes() -> Iterator[Any]:
        while received := pickle.load(sys.stdin.buffer):
            arrays, about = received
            metadata.append(about)
            yield EpisodeBuffer(**arrays)

    storage = MinariStorage.read(folder)
    storage.update_episodes(episodes())
    storage.update_episode_metadata(metadata)


def _fail(error: BaseException | None) -> NoReturn:
    """Exit at once. An orderly exit would make HDF5 close its file, which is when it crashes."""
    print(error, flush=True)
    os._exit(1)


if __name__ == "__main__":
    sys.excepthook = lambda _, error, __: _fail(error)
    sys.unraisablehook = lambda unraisable: _fail(unraisable.exc_value)  # h5py writes as it frees its objects.
    main(sys.argv[1])
