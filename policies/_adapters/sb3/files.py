"""Reading the policy out of a model that Stable-Baselines3 saved: the form `sb3:FILE.zip`.

The file holds pickles of all the model's attributes. Only those that playing needs are opened. The others, such as a
learning-rate schedule, often hold bytecode, which can crash any other version of Python than the one that wrote it.
"""

import base64
import io
import json
import re
import sys
import zipfile
from pathlib import Path
from typing import Any

from ludogym.envs._io.text_files import check_file, shown_path
from ludogym.envs.errors import LudogymError
from ludogym.policies._adapters.logits import describe_error
from ludogym.policies._adapters.randomness import seeded_generators
from ludogym.policies._adapters.sb3.evidence import ATTRIBUTES, Evidence, is_ars
from ludogym.policies._adapters.sb3.seats import Seat, seat_policy

MAX_BYTES = 16 << 30
_NEEDED = ("policy_class", "policy_kwargs", "observation_space", "action_space")


def read_sb3(path: Path, name: str, deterministic: bool) -> Seat:
    """Make a bot of a saved model. This unpickles the file, so call it only where the user has asked for that."""
    try:
        check_file(path, MAX_BYTES)
        pickles, weights, system_info = _read_archive(path)
        holds_code = any(_holds_code(pickles[key]) for key in _NEEDED)
        if holds_code:
            _check_python(system_info)
        from stable_baselines3.common.save_util import json_to_data

        saved = json_to_data(json.dumps(pickles))
        seat = seat_policy(_build_policy(saved, weights), deterministic, name)
    except Exception as error:
        cause = describe_error(error)
        if isinstance(error, ImportError) and error.name in ("stable_baselines3", "sb3_contrib", "torch"):
            cause = "it needs the train extra: pip install 'ludogym[train]'"
        raise LudogymError(f"cannot load {shown_path(path)}: {cause}") from error
    seat.evidence = Evidence(saved)
    seat.holds_code = holds_code
    return seat


def _read_archive(path: Path) -> tuple[dict[str, Any], bytes, str]:
    """The attributes that playing needs, still pickled; the policy's weights; and the note of what saved the file."""
    try:
        with zipfile.ZipFile(path) as archive:
            everything = json.loads(archive.read("data"))
            pickles = {key: everything[key] for key in _NEEDED} | {key: everything.get(key) for key in ATTRIBUTES}
            system_info = archive.read("system_info.txt") if "system_info.txt" in archive.namelist() else b""
            return pickles, archive.read("policy.pth"), system_info.decode()
    except (zipfile.BadZipFile, KeyError):
        raise LudogymError("it is not a model saved by Stable-Baselines3") from None


def _holds_code(attribute: Any) -> bool:
    """Whether an attribute holds bytecode, as when its class was defined in the script that trained the model."""
    return isinstance(attribute, dict) and b"CodeType" in base64.b64decode(attribute.get(":serialized:", ""))


def _check_python(system_info: str) -> None:
    running = f"{sys.version_info.major}.{sys.version_info.minor}"
    if (saved := re.search(r"Python: (\d+\.\d+)", system_info)) and saved[1] != running:
        raise LudogymError(
            f"its policy holds code that Python {saved[1]} compiled, which could crash this Python {running}. Play it "
            f"on {saved[1]}, or move the policy's classes into a module that can be imported and save it again"
        )


def _build_policy(saved: dict[str, Any], weights: bytes) -> Any:
    """Call the policy's class as its algorithm does. The file does not name the algorithm, and playing needs none."""
    import torch
    from stable_baselines3.common.policies import ActorCriticPolicy

    policy_class = saved["policy_class"]
    arguments = [saved["observation_space"], saved["action_space"]]
    keywords = dict(saved["policy_kwargs"])
    if not is_ars(policy_class):  # ARS has no optimiser.
        arguments.append(_no_learning)
    if issubclass(policy_class, ActorCriticPolicy):
        keywords["use_sde"] = False
    with seeded_generators(0):  # The random initial weights are thrown away, and must not move the caller's draws.
        policy = policy_class(*arguments, **keywords)
    policy.load_state_dict(torch.load(io.BytesIO(weights), "cpu", weights_only=True))
    return policy


def _no_learning(progress_remaining: float) -> float:
    """A learning-rate schedule for an optimiser that never takes a step."""
    return 0.0
