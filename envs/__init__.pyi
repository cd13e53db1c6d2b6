from .batch import Batch as Batch
from .game import Game as Game, Position as Position
from .players import View as View, Views as Views
from .setup import Setup as Setup
