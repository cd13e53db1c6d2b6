"""Making a decision repeatable when a user's bot draws from global random generators instead of from its seed."""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

_GENERATORS_IN_USE = threading.RLock()


@contextmanager
def seeded_generators(seed: int) -> Iterator[None]:
    """Seed the global generators of Python, NumPy and torch for this block, and then put them back as they were.

    Only one thread at a time is inside such a block. torch is left alone unless something has imported it.
    """
    with _GENERATORS_IN_USE, ExitStack() as afterwards:
        afterwards.callback(random.setstate, random.getstate())
        afterwards.callback(np.random.set_state, np.random.get_state(legacy=False))
        random.seed(seed)
        np.random.seed(divmod(seed, 1 << 32))  # It takes 32 bits at a time.
        if torch := sys.modules.get("torch"):
            on_gpus = torch.cuda.default_generators if torch.cuda.is_initialized() else ()
            for generator in (torch.default_generator, *on_gpus):
                afterwards.callback(generator.set_state, generator.get_state())
                generator.manual_seed(seed)
        yield
