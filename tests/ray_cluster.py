"""A real two-node Ray cluster on loopback, for tests: `with ray_cluster() as cluster`.

The nodes are started by a process of their own, in an empty folder, so they inherit neither the test's modules nor its
import path. Run as a script, this file is that process.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

REPLY = "cluster:"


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
    # Not pytest's tmp_path: Ray puts sockets in there, and their paths may not pass 107 bytes.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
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


def _serve(cpus):
    from ray.cluster_utils import Cluster

    from ludogym.arena.cluster import NO_TPU, loopback_only

    node = {"num_cpus": cpus, "resources": NO_TPU, "include_dashboard": False}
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


def live_nodes(expected):
    """Tasks are played again before the cluster's own table hears that their node died, so give it time."""
    import ray

    for _ in range(600):
        if (alive := sum(node["Alive"] for node in ray.nodes())) == expected:
            break
        time.sleep(0.1)
    return alive
