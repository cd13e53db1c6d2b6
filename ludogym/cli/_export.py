"""The command `ludogym export`, which writes a trained policy as an ONNX model."""

import argparse
import os
from pathlib import Path
from typing import Any

from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.registry import GAMES


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "export",
        help="write a trained policy as an ONNX model",
        description="Write a policy that reads the raw observation as ONNX. The model maps `observations` (n, size) "
        "to `logits` (n, actions), with no mask applied, and to `values` (n,), the expected rewards. A policy with a "
        "lens cannot be exported, but it can teach one that can.",
        epilog="example:\n  ludogym export runs/plain/policy.safetensors --out plain.onnx\n"
        "  ludogym export learned-v1 --game facestamp --out learned.onnx",
    )
    parser.add_argument("policy", metavar="POLICY", help="a policy file, or a shipped network such as learned-v1")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the model to write: FILE.onnx")
    parser.add_argument(
        "--game", type=str.lower, choices=GAMES, metavar="GAME", help="whose shipped network; a file knows its game"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from ludogym.envs._io.outputs import check_output
    from ludogym.envs._io.text_files import shown_path
    from ludogym.envs._io.writing import write_atomically
    from ludogym.policies._adapters.onnx_export import to_onnx
    from ludogym.policies._forms import ONNX_SUFFIX

    if arguments.out.suffix.lower() != ONNX_SUFFIX:
        raise LudogymError(f"--out must end in {ONNX_SUFFIX}, which makes it a bot, not {shown(str(arguments.out))}")
    check_output(arguments.out, kind="onnx", inputs=[arguments.policy])
    policy = _load(arguments.policy, arguments.game)
    write_atomically(arguments.out, to_onnx(policy))
    setup = policy.setup
    print(
        f"Wrote {shown_path(arguments.out)}: {setup.game} observations (n, {setup.layout.size}) to "
        f"logits (n, {setup.num_actions}) and values (n,)."
    )


def _load(name: str, game: str | None) -> Any:
    """The network of that name. No other form of bot is loaded, since some of them run code."""
    from ludogym.policies._forms import SUFFIX
    from ludogym.policies._shipped import NUMBERED
    from ludogym.policies.files import read_policy
    from ludogym.policies.loading import load_policy

    if name == "learned" or NUMBERED.fullmatch(name):
        if game is None:
            raise LudogymError(f"say which game's '{name}' to export: --game {' or '.join(GAMES)}")
        return load_policy(name, game)
    if not name.lower().endswith(SUFFIX):
        in_run = os.path.join(name, f"policy{SUFFIX}")
        hint = f"; that run's policy is {printable(in_run)}" if os.path.isfile(in_run) else ""
        raise LudogymError(f"POLICY must be a {SUFFIX} file or a shipped network, not {shown(name)}{hint}")
    try:
        policy = read_policy(Path(name))
    except LudogymError as error:
        if "network=" not in str(error):
            raise
        raise LudogymError(
            f"'{printable(name)}' holds a network of your own, which torch exports: call torch.onnx.export on "
            "ludogym.load_policy(FILE, network=...).module"
        ) from None
    if game not in (None, policy.setup.game):
        raise LudogymError(f"'{printable(name)}' plays {policy.setup.game}, not {game}")
    return policy
