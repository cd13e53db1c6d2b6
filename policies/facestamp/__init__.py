"""FaceStamp's scripted bots."""

from ludogym.policies.facestamp import expert, outlook
from ludogym.policies.scripted import ScriptedBots, Tuning

BOTS = ScriptedBots(
    greedy=expert.greedy,
    expert=expert.expert,
    suspect=outlook.suspect,
    search=Tuning(3000, trust=10.0, margin=1.5),
    master=Tuning(2000, depth=6, trust=0.3, margin=7.0),
)
