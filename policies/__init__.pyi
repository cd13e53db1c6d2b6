from ._inference.network import NetworkPolicy as NetworkPolicy
from .lens import Lens as Lens
from .scripted import ScriptedBots as ScriptedBots, Tuning as Tuning
