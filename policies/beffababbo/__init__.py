"""BeffaBabbo's built-in bots: the `greedy` and `expert` scripts, and what search and networks need from the game.

Search gets a belief model of the hidden cards (`suspect`), a value estimate for the start of a round, and its tuning.
Networks get two lenses, which are feature extractors, and a generator of random decks to train on.
"""

from ludogym.policies.beffababbo import _decks, _second_lens, expert, greedy, lens, outlook
from ludogym.policies.scripted import ScriptedBots, Tuning

__all__ = ["BOTS"]

BOTS = ScriptedBots(
    greedy=greedy.greedy,
    expert=expert.expert,
    suspect=outlook.suspect,
    stage=outlook.stage,
    estimate=outlook.estimate,
    progress=outlook.progress,
    lenses=(lens.LENS, _second_lens.LENS),
    random_deck=_decks.random_deck,
    search=Tuning(8000, trust=0.3, margin=6.0),
    master=Tuning(800, depth=200, trust=0.05, margin=12.0, doubt=1.5),
)
