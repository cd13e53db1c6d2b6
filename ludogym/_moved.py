"""Released module paths that have moved. Each old path imports as the very module that took its place."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "ludogym.arena.cluster": "ludogym.arena._ray.cluster",
    "ludogym.arena.deck_check": "ludogym.arena._analysis.deck_check",
    "ludogym.arena.exports": "ludogym.arena._reports.exports",
    "ludogym.arena.match": "ludogym.arena._contests.match",
    "ludogym.arena.ranking": "ludogym.arena._records.ranking",
    "ludogym.arena.ratings": "ludogym.arena._stats.ratings",
    "ludogym.arena.records": "ludogym.arena._records.records",
    "ludogym.arena.remote": "ludogym.arena._contests.remote",
    "ludogym.arena.replay": "ludogym.arena._records.replay",
    "ludogym.arena.running": "ludogym.arena._contests.running",
    "ludogym.arena.shards": "ludogym.arena._contests.shards",
    "ludogym.arena.tally": "ludogym.arena._stats.tally",
    "ludogym.arena.text": "ludogym.arena._stats.text",
    "ludogym.arena.tournament": "ludogym.arena._contests.tournament",
    "ludogym.envs.aec": "ludogym.envs.adapters.aec",
    "ludogym.envs.compiler": "ludogym.envs.authoring.compiler",
    "ludogym.envs.contract": "ludogym.envs.authoring.contract",
    "ludogym.envs.deck": "ludogym.envs.authoring.deck",
    "ludogym.envs.deck_file": "ludogym.envs._io.deck_file",
    "ludogym.envs.documents": "ludogym.envs._io.documents",
    "ludogym.envs.engine": "ludogym.envs._engine.engine",
    "ludogym.envs.kernels": "ludogym.envs._engine.kernels",
    "ludogym.envs.layout": "ludogym.envs.authoring.layout",
    "ludogym.envs.native": "ludogym.envs._engine.native",
    "ludogym.envs.record": "ludogym.envs.authoring.record",
    "ludogym.envs.rendering": "ludogym.envs.adapters.rendering",
    "ludogym.envs.saving": "ludogym.envs._states.saving",
    "ludogym.envs.seating": "ludogym.envs.adapters.seating",
    "ludogym.envs.single": "ludogym.envs.adapters.single",
    "ludogym.envs.table": "ludogym.envs.authoring.table",
    "ludogym.envs.text_files": "ludogym.envs._io.text_files",
    "ludogym.envs.threads": "ludogym.envs._engine.threads",
    "ludogym.envs.vector": "ludogym.envs.adapters.vector",
    "ludogym.envs.words": "ludogym.envs.authoring.words",
    "ludogym.policies.layers": "ludogym.policies._inference.layers",
    "ludogym.policies.network": "ludogym.policies._inference.network",
    "ludogym.policies.search": "ludogym.policies._search.search",
    "ludogym.policies.stack": "ludogym.policies._inference.stack",
    "ludogym.training.buffer": "ludogym.training._learning.buffer",
    "ludogym.training.checkpoint": "ludogym.training._run.checkpoint",
    "ludogym.training.cluster": "ludogym.training._ray.cluster",
    "ludogym.training.config": "ludogym.training._settings.config",
    "ludogym.training.config_file": "ludogym.training._settings.config_file",
    "ludogym.training.folder": "ludogym.training._run.folder",
    "ludogym.training.league": "ludogym.training._learning.opponent_pool",
    "ludogym.training.learner": "ludogym.training._run.learner",
    "ludogym.training.loop": "ludogym.training._run.loop",
    "ludogym.training.mailbox": "ludogym.training._ray.mailbox",
    "ludogym.training.model": "ludogym.training._networks.model",
    "ludogym.training.move_network": "ludogym.training._networks.move_network",
    "ludogym.training.parallel": "ludogym.training._ray.parallel",
    "ludogym.training.plan": "ludogym.training._settings.plan",
    "ludogym.training.ppo": "ludogym.training._learning.ppo",
    "ludogym.training.run": "ludogym.training._jobs.train",
    "ludogym.training.tying": "ludogym.training._networks.tying",
    "ludogym.training.vec_env": "ludogym.training._learning.vec_env",
    "ludogym.training.worker": "ludogym.training._ray.worker",
    "ludogym.web.sitting": "ludogym._play.sitting",
}


class _OldPaths(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])


sys.meta_path.insert(0, _OldPaths())  # First, so that no file left over from an older install answers.
