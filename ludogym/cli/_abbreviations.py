"""An abbreviated flag keeps the meaning that it had when it first worked, though newer flags begin the same way."""

from collections.abc import Iterable

FIRST_FLAGS = {
    "train": (
        "help out resume config json steps minutes seed init opponents teacher imitation-steps self-play "
        "snapshots snapshot-steps hidden share-weights no-share-weights num-envs rollout batch-size epochs "
        "learning-rate final-learning-rate entropy final-entropy gae-lambda clip-range value-weight averaging "
        "checkpoint-seconds eval-games device precision threads lens players first-player deck max-turns "
        "characters gifts thief-attack no-thief-attack max-rounds ray workers"
    ),
    "match": (
        "help games seed record json players first-player deck max-turns characters gifts thief-attack "
        "no-thief-attack max-rounds ray workers"
    ),
    "tournament": (
        "help games seed record json players first-player deck max-turns characters gifts thief-attack "
        "no-thief-attack max-rounds ray workers csv chart"
    ),
    "play": (
        "help terminal seats bot seed record port no-browser players first-player deck max-turns characters gifts "
        "thief-attack no-thief-attack max-rounds"
    ),
    "replay": ("help game seat tables gif list"),
    "ranking": ("help json"),
    "deck": (
        "help check games seed bot json players first-player deck max-turns characters gifts thief-attack "
        "no-thief-attack max-rounds"
    ),
}


def oldest(command: str, flags: Iterable[str]) -> list[str]:
    """Those of the flags that the command's first release had."""
    return [flag for flag in flags if flag.removeprefix("--") in FIRST_FLAGS.get(command, "").split()]
