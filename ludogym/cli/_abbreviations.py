"""The flags that each release added, so that a newer flag never changes what a released command line means.

argparse accepts any unambiguous prefix of a flag. When several flags fit a prefix, the one of the oldest release wins.
"""

from collections.abc import Collection, Iterable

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
    "replay": "help game seat tables gif list",
    "ranking": "help json",
    "deck": (
        "help check games seed bot json players first-player deck max-turns characters gifts thief-attack "
        "no-thief-attack max-rounds"
    ),
}
SECOND_FLAGS = {
    "train": "recipe keep-every eval-every deck-steps haste overlap no-overlap",
    "plot": "help out metric",
    "match": "until-decided margin unpaired",
    "tournament": "anchor unpaired",
    "exploit": (
        "help minutes seed json players first-player deck max-turns characters gifts thief-attack no-thief-attack "
        "max-rounds"
    ),
    "collect": (
        "help games seed record json players first-player deck max-turns characters gifts thief-attack "
        "no-thief-attack max-rounds ray workers out minari"
    ),
    "play": "hint",
    "replay": "review bot seed json",
}
_RELEASES = (FIRST_FLAGS, SECOND_FLAGS)


def is_newer_than_games_flags(command: str, flag: str) -> bool:
    """Whether a released command gained this flag after plug-ins got flags of their own, in the second release."""
    return any(command in flags for flags in _RELEASES) and _release_of(command, flag) == len(_RELEASES)


def oldest(command: str, flags: Iterable[str], plug_in_flags: Collection[str] = ()) -> list[str]:
    """Those of the flags that came with the earliest release. A plug-in's flags count as the second release's."""
    releases = {flag: 1 if flag in plug_in_flags else _release_of(command, flag) for flag in flags}
    return [flag for flag, release in releases.items() if release == min(releases.values())]


def _release_of(command: str, flag: str) -> int:
    having = (flag.removeprefix("--") in flags.get(command, "").split() for flags in _RELEASES)
    return next((release for release, has in enumerate(having) if has), len(_RELEASES))
