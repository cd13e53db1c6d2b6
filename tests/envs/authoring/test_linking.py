"""`_linking` and `_cache` lean on numba's internals. If a new numba changes those, these tests say which part broke."""

import re
from pathlib import Path

import numba
import pytest
from numba.core import event
from support.environments import run_python

from ludogym.envs.authoring import _linking
from ludogym.envs.authoring.compiler import compile_kernel, flattened, rule, shared_rule
from ludogym.policies._inference.stack import stack_floats

pytestmark = pytest.mark.slow


@pytest.fixture
def work(tmp_path, monkeypatch):
    """With an empty cache: the names of the rules that are translated, and of those that get machine code."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    done = {"translated": [], "generated": []}
    translate, generate = _linking.BoundRule._translate, _linking.JITCodeLibrary._finalize_specific

    def translating(self, arguments):
        done["translated"].append(self.function.__name__)
        return translate(self, arguments)

    def generating(self):
        done["generated"].append(re.sub(r"(_[0-9a-f]{16})+$", "", self.name))
        generate(self)

    monkeypatch.setattr(_linking.BoundRule, "_translate", translating)
    monkeypatch.setattr(_linking.JITCodeLibrary, "_finalize_specific", generating)
    return done


@rule
def add(one, other):
    return one + other


@shared_rule
def triple(number):
    return add(number, add(number, number))


def first(number):
    return triple(add(number, 1)) + add(number, 2)


@flattened
def second(number):
    return triple(add(number, 3))


def test_each_rule_is_translated_once_and_only_kernels_and_shared_rules_get_machine_code(work):
    with event.install_recorder("numba:compile") as heard:
        kernels = compile_kernel(first), compile_kernel(second)
        assert [kernel(10) for kernel in kernels] == [45, 39]
    assert heard.buffer, "the command line and the table listen for this event"
    assert work["translated"] == ["add"]
    assert [name for name in work["generated"] if name != "nrt"] == ["triple", "first", "second"]
    for kernel in kernels:
        code = kernel.inspect_llvm(kernel.signatures[0])
        assert re.search(r"^declare .*@ludogym_triple_", code, re.MULTILINE), "a shared rule is called by its symbol"
        assert not re.search(r"^define .*add_[0-9a-f]{16}", code, re.MULTILINE), "any other leaves no symbol"


@rule
def scaled(number, factor=2):
    return number * factor


@rule
def on_the_stack(length):
    return len(stack_floats(length))


@numba.njit
def jitted(number):
    return number + 100


@rule
def checked(values):
    if values[0] < 0:
        raise ValueError("negative")
    print("checked", values[0])


def every_kind_of_call(values):
    checked(values)
    number = values[0]
    return scaled(number), scaled(number, factor=5), on_the_stack(7), jitted(number)


CALLS = """
import sys
import numpy as np
sys.path.append("envs/authoring")
from test_linking import compile_kernel, every_kind_of_call
kernel = compile_kernel(every_kind_of_call)
print(kernel(np.array([4])))
try:
    kernel(np.array([-1]))
except ValueError as error:
    print(error)
"""


@pytest.mark.slow
def test_a_rule_may_be_called_in_every_way_that_numba_allows(tmp_path):
    """In a process of its own, since Ray replaces `print` in any process where an earlier test has used it."""
    printed = run_python("-c", CALLS, cwd=Path(__file__).parents[2], NUMBA_CACHE_DIR=tmp_path)
    assert printed.splitlines() == ["checked 4", "(8, 20, 7, 104)", "negative"]
