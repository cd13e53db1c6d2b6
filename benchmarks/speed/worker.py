"""A process that stays on its cores, and answers each line `["module:function", arguments]` with a line of JSON."""

import json
import os
import sys
from pkgutil import resolve_name

if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):  # Before any library starts its threads.
        os.sched_setaffinity(0, json.loads(sys.argv[1]))
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Some libraries print.
    for line in sys.stdin:
        function, arguments = json.loads(line)
        print(json.dumps(resolve_name(f"benchmarks.speed.{function}")(**arguments)), file=answers, flush=True)
