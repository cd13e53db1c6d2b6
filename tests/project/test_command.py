"""The command, in the surroundings that a shell can give it."""

import os
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

COMMANDS = {"module": [sys.executable, "-m", "ludogym"], "script": [Path(sysconfig.get_path("scripts"), "ludogym")]}
MATCH = ["match", "facestamp", "--games", "4", "random"]


def run(*words, shell="", **environment):
    command = ["sh", "-c", f'exec "$@" {shell}', "sh", *COMMANDS["module"], *words]
    return subprocess.run(command, capture_output=True, encoding="cp1252", env=os.environ | environment)


def test_a_name_that_stdout_cannot_encode_is_spelled_out():
    done = run(*MATCH, "бот=random", PYTHONIOENCODING="cp1252")
    assert done.returncode == 0 and r"\u0431\u043e\u0442" in done.stdout


@pytest.mark.parametrize(("shell", "status"), [(">&- 2>&-", 0), (">/dev/full", 2)])
def test_games_are_recorded_whatever_becomes_of_stdout(shell, status, tmp_path):
    done = run(*MATCH, "random", "--record", tmp_path / "games.jsonl", shell=shell)
    assert done.returncode == status and "Error" not in done.stderr
    assert len((tmp_path / "games.jsonl").read_text().splitlines()) == 4


@pytest.mark.parametrize(("command", "module"), [("module", "gymnasium"), ("script", "gymnasium"), ("module", "numba")])
def test_ctrl_c_during_start_up_leaves_no_traceback(command, module, tmp_path):
    """As NumPy's own extension does, this import turns the interrupt into an ImportError."""
    (tmp_path / f"{module}.py").write_text(
        "import signal\ntry:\n    signal.raise_signal(signal.SIGINT)\nexcept KeyboardInterrupt:\n    raise ImportError"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    done = subprocess.run([*COMMANDS[command], *MATCH, "random"], capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stderr) == (130, "ludogym: interrupted\n")


def test_ctrl_c_ends_a_search_that_would_take_hours(tmp_path):
    (tmp_path / "endless.py").write_text(
        "import ludogym, threading\n"
        "def Bot():\n"
        "    bot = ludogym.load_policy('search:1', 'facestamp')\n"
        "    ludogym.match('facestamp', [bot, 'expert'], 2)\n"
        "    bot.tuning = bot.tuning._replace(simulations=10**10)\n"
        "    threading.Timer(1, print, ['searching'], {'flush': True}).start()\n"
        "    return bot"
    )
    command = [*COMMANDS["module"], "match", "facestamp", "endless:Bot", "expert"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "searching\n" in iter(process.stderr.readline, "")
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
