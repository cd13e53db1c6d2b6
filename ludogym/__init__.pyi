from ._registration import register_game as register_game
from ._to_jax import to_jax as to_jax
from .arena._analysis.analyse import analyse as analyse
from .arena._analysis.review import review as review
from .arena._contests.match import MatchResult as MatchResult, match as match
from .arena._contests.tournament import TournamentResult as TournamentResult, tournament as tournament
from .arena._datasets.collect import collect as collect
from .arena._datasets.dataset import Dataset as Dataset
from .arena._evaluation.compare import Comparison as Comparison, compare as compare
from .arena._evaluation.evaluate import evaluate as evaluate
from .arena._evaluation.results import Evaluation as Evaluation
from .arena._records.ranking import ranking as ranking
from .arena._records.records import GameRecord as GameRecord, read_records as read_records
from .envs._check.check import GameCheck as GameCheck, check_game as check_game
from .envs.adapters._to_openspiel import to_openspiel as to_openspiel
from .envs.authoring.contract import GameSpec as GameSpec
from .envs.errors import (
    GameError as GameError,
    IllegalActionError as IllegalActionError,
    LudogymError as LudogymError,
    PolicyError as PolicyError,
)
from .envs.game import Game as Game, new_game as new_game
from .envs.players import Context as Context, Policy as Policy, SearchPolicy as SearchPolicy
from .envs.setup import Setup as Setup, make_setup as make_setup
from .policies._adapters.openspiel_bots import from_openspiel as from_openspiel
from .policies._adapters.sb3 import from_sb3 as from_sb3
from .policies._adapters.torch_modules import from_torch as from_torch
from .policies._text.bot import from_text as from_text
from .policies.loading import choose_action as choose_action, load_policy as load_policy
from .training._jobs.exploit import exploit as exploit
from .training._jobs.train import TrainResult as TrainResult, train as train
from .training._settings.config import TrainConfig as TrainConfig

__version__: str
