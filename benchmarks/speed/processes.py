"""Starts Python on this checkout's Ludogym, or on an earlier commit's."""

import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else list(range(os.cpu_count() or 1))

Ask = Callable[..., Any]


@dataclass(frozen=True)
class Checkout:
    folder: Path  # Holds the package `ludogym`. Python starts here, so it finds this one before any that is installed.
    cache: Path  # numba's.

    @contextmanager
    def worker(self, cores: int = 1) -> Iterator[Ask]:
        """A function that calls "module:function" in one long-lived process, on the machine's last cores."""
        command = [sys.executable, "-m", "benchmarks.speed.worker", json.dumps(CORES[-cores:])]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **self._settings()) as process:

            def ask(function: str, **arguments: Any) -> Any:
                assert process.stdin and process.stdout
                print(json.dumps([function, arguments]), file=process.stdin, flush=True)
                if not (answer := process.stdout.readline()):
                    raise SystemExit(f"{function} failed in {self.folder}, given {arguments}")
                return json.loads(answer)

            yield ask

    def seconds(self, code: str) -> float:
        """The CPU time that a new process needs to start and run this code."""
        timed = f"{code}\nimport time; print(time.process_time())"
        return round(float(subprocess.check_output([sys.executable, "-c", timed], **self._settings())), 4)

    def _settings(self) -> dict[str, Any]:
        inherited = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
        paths = os.pathsep.join([str(self.folder), str(ROOT), str(ROOT / "examples" / "leduc"), *inherited])
        variables = os.environ | {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": str(self.cache), "JAX_PLATFORMS": "cpu"}
        variables.pop("LUDOGYM_NUM_THREADS", None)
        return {"cwd": self.folder, "env": variables, "text": True}


def git(*arguments: str) -> bytes:
    return subprocess.run(["git", *arguments], cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout


def extract(commit: str, parent: Path) -> Path:
    """A folder in `parent` that holds a commit's package, laid out as it is installed. One that is there is kept."""
    folder = parent / commit
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=parent) as temporary:
            source = Path(temporary, "source")
            built = Path(temporary, "built")
            zipfile.ZipFile(io.BytesIO(git("archive", "--format=zip", commit))).extractall(source)
            setuptools = tomllib.loads((source / "pyproject.toml").read_text())["tool"].get("setuptools", {})
            for package, path in sorted(setuptools.get("package-dir", {"ludogym": "ludogym"}).items()):
                target = built.joinpath(*package.split("."))
                target.unlink(missing_ok=True)  # The archive holds the checkout's link here as a plain file.
                shutil.copytree(source / path, target)
            built.rename(folder)
    return folder
