"""One measurement in a process of its own: `python -m benchmarks.speed.worker CORES MODULE:FUNCTION ARGUMENTS`."""

import json
import os
import sys
from importlib import import_module

if __name__ == "__main__":
    cores, target, arguments = sys.argv[1:]
    if hasattr(os, "sched_setaffinity"):  # Before any library starts its threads.
        os.sched_setaffinity(0, json.loads(cores))
    module, function = target.split(":")
    print(json.dumps(getattr(import_module(f"benchmarks.speed.{module}"), function)(**json.loads(arguments))))
