"""A real two-node Ray cluster on loopback, for tests: `with ray_cluster() as cluster`.

The nodes are started by a process of their own, in an empty folder, so they inherit neither the test's modules nor its
import path. Run as a script, this file is that process.
"""

import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

REPLY = "cluster:"
NOT_INHERITED = ("PYTHONPATH", "CUDA_VISIBLE_DEVICES")
SETTINGS = {"RAY_worker_niceness": "0"}  # At Ray's own priority, workers hardly run beside other tests.


class RayCluster:
    def __init__(self, process):
        self._process = process
        self.address = self._reply()

    def kill_node(self):
        """Kill the second node and its workers without warning. The head, where the driver sits, lives on."""
        self._ask("kill")

    def add_node(self):
        """Bring a second node back."""
        self._ask("add")

    def _ask(self, order):
        print(order, file=self._process.stdin, flush=True)
        self._reply()

    def _reply(self):
        for line in self._process.stdout:
            if line.startswith(REPLY):
                return line.removeprefix(REPLY).strip()
        raise RuntimeError("the test cluster has died: see its stderr")


@contextmanager
def ray_cluster(cpus_a_node=1):
    """Each node also claims a GPU, which Ray hands out without looking for it."""
    # Not pytest's tmp_path: Ray puts sockets in there, and their paths may not pass 107 bytes.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        environment = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED} | SETTINGS
        command = [sys.executable, "-P", os.path.abspath(__file__), str(cpus_a_node)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=folder, env=environment | {"RAY_TMPDIR": folder}, **pipes) as process:
            try:
                yield RayCluster(process)
            finally:
                try:
                    process.communicate(timeout=60)  # The end of its input tells it to stop the nodes.
                except subprocess.TimeoutExpired:
                    process.kill()  # The nodes share its fate.


def live_nodes(expected):
    """Tasks are played again before the cluster's own table hears that their node died, so give it time."""
    import ray

    for _ in range(600):
        if (alive := sum(node["Alive"] for node in ray.nodes())) == expected:
            break
        time.sleep(0.1)
    return alive


@contextmanager
def another_job(**resources):
    """Holds these resources, such as CPU=1."""
    from ray.util import placement_group, remove_placement_group

    group = placement_group([{name: 1} for name, count in resources.items() for _ in range(count)])
    assert group.wait(60)
    try:
        yield
    finally:
        remove_placement_group(group)


def comes_free(**resources):
    """Whether the cluster's count of what is free, which lags, reaches these amounts."""
    import ray

    for _ in range(600):
        free = ray.available_resources()
        if all(free.get(name, 0) == count for name, count in resources.items()):
            return True
        time.sleep(0.1)
    return False


@contextmanager
def on_note(text, then=lambda: None):
    """Calls `then` when Ludogym tells its user this, and asserts that it does so once."""
    heard = []

    class Listener(logging.Handler):
        def emit(self, record):
            if text in record.getMessage():
                heard.append(then())

    logging.getLogger("ludogym").addHandler(listener := Listener())
    try:
        yield
    finally:
        logging.getLogger("ludogym").removeHandler(listener)
    assert len(heard) == 1


def run_sealed(words, folder):
    """Gives the output of `uv run ludogym WORDS`, and asserts that it and all that it started used only loopback.

    It is traced in a network namespace that has nothing else, so even a failure here contacts nobody. Ray knows uv by
    a parent's command line, so a shell of that name stands in for it: workers started through uv would never come.
    """
    import pytest

    sealed = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    traced = [*sealed, "strace", "-f", "--seccomp-bpf", "-e", "trace=connect,bind,sendto", "-o", folder / "trace"]
    if not shutil.which("unshare") or subprocess.run([*traced, "true"], capture_output=True).returncode:
        pytest.skip("needs unshare, ip and strace")
    (folder / "run").write_text('"$@"; exit $?')
    command = ["uv", "run", "timeout", "900", *traced, sys.executable, "-m", "ludogym", *words]
    done = subprocess.run(command, executable="/bin/sh", capture_output=True, cwd=folder, env=os.environ | SETTINGS)
    assert done.returncode == 0, done.stderr.decode()
    trace = (folder / "trace").read_text()
    hosts = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', trace))
    assert hosts and hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"} and "htons(53)" not in trace
    return done.stdout


def _serve(cpus):
    from ray.cluster_utils import Cluster

    from ludogym.arena._ray.cluster import NO_TPU, loopback_only

    node = {"num_cpus": cpus, "num_gpus": 1, "resources": NO_TPU, "include_dashboard": False}
    # Quicker than Ray's defaults to declare a node dead.
    checks = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500, "health_check_failure_threshold": 4}
    with loopback_only():
        cluster = Cluster()
        try:
            cluster.add_node(**node, no_monitor=True, _system_config=checks)
            second = cluster.add_node(**node)
            print(REPLY, cluster.address, flush=True)
            for order in sys.stdin:
                if order.strip() == "kill":
                    cluster.remove_node(second, allow_graceful=False)
                else:
                    second = cluster.add_node(**node)
                print(REPLY, "done", flush=True)
        finally:
            cluster.shutdown()


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
