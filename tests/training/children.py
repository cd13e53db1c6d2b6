"""What the `launch` fixture runs in other processes."""

import os
import signal
import time
from contextlib import nullcontext
from itertools import count

import numpy as np

from ludogym import cli
from ludogym.cli import train
from ludogym.policies.loading import load_policies
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._run.loop import learn


def command(words, log, fatal_write=None):
    """`ludogym train`, with its progress in a file. It may be killed in the middle of writing its nth file."""
    writes = count(1)

    def note(done, total, text):
        with log.open("a") as file:
            print(text.split()[0].replace(",", ""), file=file)

    def sync(descriptor):
        if next(writes) == fatal_write:
            os.ftruncate(descriptor, 100)
            os.kill(os.getpid(), signal.SIGKILL)

    train.progress_bar, os.fsync = lambda _: nullcontext(note), sync
    cli.main(["train", *map(str, words)])


def worker(plan, folder, rank, workers, stop_after=None):
    """One of a process group on loopback. Only the first worker's clock is right, and only it hears of the stop."""
    from torch import distributed

    from ludogym.training._ray.parallel import ParallelLearner

    os.environ["GLOO_SOCKET_IFNAME"] = "lo" if os.uname().sysname == "Linux" else "lo0"
    distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=workers)
    if rank:
        clock = time.perf_counter
        time.perf_counter = lambda: 1e6 * clock()
    learner = ParallelLearner(Checkpoint(plan), load_policies(plan.opponents, plan.setup))
    np.save(folder / f"deals-{rank}", learner.league.batch.states["seed"])
    learn(learner, lambda _: None, lambda: rank == 0 and learner.updates == stop_after)
    learner.checkpoint().write(folder / f"end-{rank}")
    distributed.destroy_process_group()


name, arguments = globals()["CALL"]
globals()[name](*arguments)
