"""A program that speaks the protocol and plays its first legal action, with a mode for each way of going wrong.

    python arena_program.py MODE [EVERY [FILE]]

It goes wrong at each move whose seed is a multiple of EVERY. FILE gets its process id and every message that it reads.
"""

import json
import os
import shlex
import subprocess
import sys
import time


def spelled(mode, every=1, file=None):
    """The bot that runs this program. Without `site`, Python starts in a few milliseconds."""
    return "exec:" + shlex.join([sys.executable, "-IS", __file__, mode, str(every), *([str(file)] if file else [])])


def messages_in(file):
    """What the program's processes have read, with the id of each process as `pid`."""
    with open(file) as lines:
        return [json.loads(line) for line in lines]


def is_alive(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def misbehave(mode, message, keep):
    """Returns the answer, if there is one."""
    if mode == "illegal":
        return json.dumps({"action": min(set(range(99)) - set(message["legal"]))})
    if mode == "outside":
        return json.dumps({"action": -(10**30)})
    if mode == "nonsense":
        return "I would rather not"
    if mode == "exit":
        sys.exit("I give up")
    if mode == "crash":
        os.abort()
    if mode in ("parent", "hang"):
        child = subprocess.Popen(["sleep", "600"], start_new_session=True)
        keep({"type": "child", "pid": child.pid})
    if mode == "hang":
        time.sleep(600)
    while mode == "endless":
        sys.stdout.write("x" * 10_000)
    if mode == "flood":
        sys.stderr.write("\x1b[2J" + "spam\n" * 100_000)
    return None


def main(mode, every, file=None):
    def keep(message):
        if file:
            with open(file, "a") as lines:
                print(json.dumps({"pid": os.getpid()} | message), file=lines)

    keep({"type": "environment", "names": list(os.environ)})
    if mode == "deaf":
        time.sleep(600)
    for line in sys.stdin:
        keep(message := json.loads(line))
        if message["type"] == "move":
            answer = misbehave(mode, message, keep) if message["seed"] % int(every) == 0 else None
            print(answer or json.dumps({"action": message["legal"][0]}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
