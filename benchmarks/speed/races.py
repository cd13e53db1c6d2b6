"""What is timed beside what. A race compares sides. A side may have several routes, and its fastest counts."""

from typing import Any

Route = dict[str, Any]  # The process that plays it, the function that makes its loop, and that function's arguments.
Race = dict[str, dict[str, Route]]

TITLES = {"facestamp": "FaceStamp", "beffababbo": "BeffaBabbo"}
OPPONENTS = ("learned-v1", "random", None)
LARGE_BATCH = 16_384
EVENTS = 16
SIDES = ("ours", "baseline")


def route(process: str, maker: str, /, **arguments: Any) -> Route:
    return {"process": process, "maker": maker, **arguments}


def _ours(api: str, game: str, opponents: str | None, process: str = "ours", **options: Any) -> dict[str, Route]:
    name = {"single": "gym.make", "batch": "make_vec"}[api]
    return {name: route(process, f"ours:{api}", game=game, opponents=opponents, **options)}


def baseline() -> dict[str, Race]:
    races = {
        f"{game} {api} {opponents}": {side: _ours(api, game, opponents, side) for side in SIDES}
        for game in TITLES
        for api, seated in (("single", OPPONENTS[:2]), ("batch", OPPONENTS))
        for opponents in seated
    }
    for game in TITLES:
        races[f"{game} reused"] = {side: _ours("batch", game, None, side, copy=False) for side in SIDES}
        for maker in ("playouts", "match", "master", "search"):
            races[f"{game} {maker}"] = {side: {maker: route(side, f"ours:{maker}", game=game)} for side in SIDES}
    return races


def crazy_eights() -> dict[str, Race]:
    def theirs(maker: str, *names: str) -> dict[str, Route]:
        return {name: route("OpenSpiel", maker, name="crazy_eights", route=name) for name in names}

    return {
        "batch": {
            "ours": _ours("batch", "facestamp", None),
            "OpenSpiel": theirs("peers:open_spiel", "set_from", "observation_tensor"),
        },
        "playouts": {
            "ours": {"play_out": route("ours", "ours:playouts", game="facestamp")},
            "OpenSpiel": theirs("peers:open_spiel_playouts", "evaluate_bots", "RandomRolloutEvaluator"),
        },
    }


def leduc() -> dict[str, Race]:
    wrappings = {"": False, ".unwrapped": True}
    return {
        "batch": {
            "ours": _ours("batch", "leduc", None),
            "reused": {"copy=False": _ours("batch", "leduc", None, copy=False)["make_vec"]},
            "Pgx": _pgx_routes(),
        },
        "single": {
            "ours": {
                name + suffix: route("ours", maker, game="leduc", unwrapped=unwrapped, **options)
                for name, maker, options in (
                    ("gym.make", "ours:single", {"opponents": None}),
                    ("pettingzoo.make", "ours:pettingzoo", {}),
                )
                for suffix, unwrapped in wrappings.items()
            },
            "OpenSpiel": {
                name: route("OpenSpiel", "peers:open_spiel", name="leduc_poker", route=name)
                for name in ("set_from", "observation_tensor", "information_state_tensor")
            },
            "RLCard": {"step": route("RLCard", "peers:rlcard")},
            "PettingZoo": {
                f"make{suffix}": route("PettingZoo", "peers:pettingzoo", unwrapped=unwrapped)
                for suffix, unwrapped in wrappings.items()
            },
        },
    }


def threads() -> dict[str, Race]:
    settling = {"learned-v1": 15, "random": 50, None: 100}
    return {
        f"{game} {opponents}": {
            side: _ours("batch", game, opponents, size=LARGE_BATCH, threads=count, settling=settling[opponents])
            for side, count in (("two", 2), ("one", 1))
        }
        for game in TITLES
        for opponents in OPPONENTS
    }


def events() -> dict[str, Race]:
    return {
        f"{game} {api}": {
            "with": _ours(api, game, opponents, events=EVENTS),
            "without": _ours(api, game, opponents),
            "baseline": _ours(api, game, opponents, "baseline", events=EVENTS),
        }
        for game in TITLES
        for api, opponents in (("single", "learned-v1"), ("batch", None))
    }


def jax() -> dict[str, Race]:
    """Under `jit`, `scan` and `vmap`. Pgx gets all its routes, and its fastest counts."""
    scanned = {
        game: {"to_jax": route("JAX", "in_jax:scanned", game=game, by_bits=game in TITLES)}
        for game in (*TITLES, "leduc")
    }
    races = {game: {"ours": scanned[game], "make_vec": _ours("batch", game, None)} for game in TITLES}
    return races | {"leduc": {"ours": scanned["leduc"], "Pgx": _pgx_routes()}}


def protocol() -> dict[str, Race]:
    return {game: {"ours": {"exec:": route("ours", "ours:program", game=game)}} for game in TITLES}


def _pgx_routes() -> dict[str, Route]:
    makers = (("jit", "peers:pgx", {"scan": False}), ("scan", "peers:pgx", {"scan": True}))
    return {
        f"{name},{generator}": route("Pgx", maker, generator=generator, **options)
        for name, maker, options in (*makers, ("episodes", "peers:pgx_episodes", {}))
        for generator in ("threefry2x32", "rbg")
    }
