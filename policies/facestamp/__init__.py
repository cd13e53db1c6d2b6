"""FaceStamp's built-in bots: the `greedy` and `expert` scripts, and what search and networks need from the game.

Search gets a belief model of the hidden hands (`suspect`) and its tuning. Networks get two lenses, which are feature
extractors, and a generator of random decks to train on.
"""

from ludogym.policies.facestamp import _decks, _second_lens, expert, lens, outlook
from ludogym.policies.scripted import ScriptedBots, Tuning

__all__ = ["BOTS"]

BOTS = ScriptedBots(
    greedy=expert.greedy,
    expert=expert.expert,
    suspect=outlook.suspect,
    lenses=(lens.LENS, _second_lens.LENS),
    random_deck=_decks.random_deck,
    search=Tuning(2400, trust=35.0, margin=1.0),
    master=Tuning(3000, depth=4, trust=0.1, margin=16.0, doubt=2.5),
)
