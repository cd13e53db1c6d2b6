from .lens import Lens as Lens
from .network import NetworkPolicy as NetworkPolicy
from .scripted import ScriptedBots as ScriptedBots, Tuning as Tuning
