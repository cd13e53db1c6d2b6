from ._registration import register_game as register_game
from .arena._analysis import analyse as analyse
from .arena._collect import collect as collect
from .arena._dataset import Dataset as Dataset
from .arena._review import review as review
from .arena.match import MatchResult as MatchResult, match as match
from .arena.ranking import ranking as ranking
from .arena.records import GameRecord as GameRecord, read_records as read_records
from .arena.tournament import TournamentResult as TournamentResult, tournament as tournament
from .envs.adapters._to_openspiel import to_openspiel as to_openspiel
from .envs.authoring.contract import GameSpec as GameSpec
from .envs.errors import (
    IllegalActionError as IllegalActionError,
    LudogymError as LudogymError,
    PolicyError as PolicyError,
)
from .envs.game import Game as Game, new_game as new_game
from .envs.players import Context as Context, Policy as Policy, SearchPolicy as SearchPolicy
from .envs.setup import Setup as Setup, make_setup as make_setup
from .policies._models import from_torch as from_torch
from .policies._sb3 import from_sb3 as from_sb3
from .policies.loading import choose_action as choose_action, load_policy as load_policy
from .training._exploit import exploit as exploit
from .training.config import TrainConfig as TrainConfig
from .training.run import TrainResult as TrainResult, train as train

__version__: str
