"""The networks that a game ships as its `learned-vN` bots.

Ours lie in `policies/weights/`. A plug-in's lie in a folder `weights/` beside the module that holds its `GameSpec`.
Either way a file is called `GAME-learned-vN.safetensors`, and `learned` stands for the game's highest N.
"""

import re
import sys
from pathlib import Path

from ludogym.envs.registry import find_game
from ludogym.envs.setup import game_spec
from ludogym.policies._forms import SUFFIX

NUMBERED = re.compile(r"learned-v([1-9][0-9]{0,8})")


def shipped_networks(game: str) -> dict[str, Path]:
    """A game's networks by their names, the latest last."""
    entry = find_game(game)
    module = entry.spec.partition(":")[0]
    if module.startswith("ludogym.envs."):
        file: str | None = __file__
    else:
        game_spec(game)  # This imports the module, or says why it cannot.
        file = getattr(sys.modules[module], "__file__", None)  # A game that is typed into a notebook has none.
    paths = Path(file).with_name("weights").glob(f"*{SUFFIX}") if file else ()
    found = {}
    for path in paths:
        owner, _, version = path.stem.rpartition("-learned-")
        if owner == entry.name and (number := NUMBERED.fullmatch(f"learned-{version}")):
            found[int(number[1])] = path
    return {f"learned-v{number}": found[number] for number in sorted(found)}
