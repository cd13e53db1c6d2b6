"""Ctrl-C at the worst moment for a call that uses threads: it must end the call, and not hang the exit."""

import pytest
from support.environments import run_python

PROGRAM = """
import threading
from ludogym.envs._engine.threads import run_sliced
from ludogym.policies._search.stopping import run_stoppably

def start_and_interrupt(thread, start=threading.Thread.start):
    start(thread)
    raise KeyboardInterrupt

def search(first, last, stop):
    while last and not stop[0]:
        pass

threading.Thread.start = start_and_interrupt
for call in (lambda: run_sliced(lambda first, last: None, 4, 1, 2), lambda: run_stoppably(search, 1, 1)):
    try:
        call()
    except KeyboardInterrupt:
        print("interrupted")
"""


@pytest.mark.slow
def test_ctrl_c_just_after_a_thread_has_started():
    assert run_python("-c", PROGRAM).split() == ["interrupted"] * 2
