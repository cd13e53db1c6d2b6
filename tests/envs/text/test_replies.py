"""A reply is read as models write it, and one that could mean two moves gives none."""

import random

import pytest

from ludogym.envs._text.replies import Unusable, read_move

LEGAL = ["play red eye", "play blue nose", "play red eye + blue eye", "play eye joker"]
ILLEGAL = ["play green ear", "play blue eye", "play red eye + blue nose", "pass", "wink: stamp an eye"]
REASONING = (
    "Let me look at the options.\n\n1. play red eye: this stamps nothing.\n2. play blue nose: this stamps a nose.\n"
    "3. play red eye + blue eye\n4. play eye joker: I could keep it.\n\nIf I play red eye, Player 1 may win. "
    "At first I thought that the best move is 4. But wait, move 1 is safe too, and 3 has 2 marks.\n\n"
)
SECOND = [
    "2",
    " 2.\r\n",
    "2)",
    "(2)",
    "[2]",
    "#2",
    "\uff12",
    "Move: 2",
    "move 2",
    "MOVE:2",
    "Move #2",
    "Move\uff1a2",
    "Move:\u00a02",
    "Move: <2>",
    "Move = 2",
    '"Move: 2"',
    "**Move: 2**",
    "**Move:** 2",
    "Move: **2**",
    "__2__",
    "`2`",
    "### Move: 2",
    "> Move: 2",
    "Move:\n2",
    "**Final move:**\n\n**2. play blue nose**",
    "Move: 2 \u2705",
    "Move: 2<|im_end|>",
    "```\n2\n```",
    "```text\nMove: 2\n```",
    "```play blue nose```",
    "\\boxed{2}",
    "$\\boxed{2}$",
    "\\[\n\\boxed{2}\n\\]",
    "$$\\boxed{\\text{play blue nose}}$$",
    "\\boxed{\\text{Move: } 2}",
    "\\boxed{\\text{Move: 2}}",
    "The final answer is $\\boxed{2}$.",
    "Final Answer: The final answer is $\\boxed{2}$. I hope it is correct.",
    "<answer>2</answer>",
    "<answer>\nplay blue nose\n</answer>",
    '{"move": 2}',
    '```json\n{\n  "move": "play blue nose",\n  "why": "play red eye stamps nothing"\n}\n```',
    "play blue nose",
    "Play Blue Nose.",
    "PLAY  BLUE NOSE!",
    "**play blue nose**",
    "'play blue nose'",
    "blue nose",
    "Move: play the blue nose",
    "Move: play_blue_nose",
    "Move: \u201cblue nose\u201d",
    "2. play blue nose",
    "Move: 2 (play blue nose)",
    "Move: 2 - blue nose",
    "Move: play blue nose (2)",
    "Move: 2, because it stamps a nose",
    "Move: 2 (it stamps a nose)",
    "Move: 2\n\nIt stamps a nose, and I need 3 more stamps.",
    "Answer: option 2",
    "My choice is 2.",
    "I choose 2.",
    "I'll go with option 2.",
    "I\u2019ll play blue nose.",
    "Therefore, I will play the blue nose to stamp a nose.",
    "So the best move is **2**.",
    "The best move is to play blue nose.",
    "I think the best move is 2.",
    "Given all this, I'm going with 2.",
    "Red eye does not stamp, so I choose 2.",
    "Option 2 is best.",
    "I play blue nose, since play red eye stamps nothing.",
    "Move: 2\n\nReasoning: play red eye would stamp nothing.",
    "That settles it. Move: 2",
    "The strongest option seems to be **play blue nose**.",
    "<think>Move: 1 looks good.</think>\n2",
    "Move: 1\n</think>\n\nMove: 2",
    "Move: 1\n\nWait, that stamps nothing.\n\nMove: 2",
]


def kind(found):
    return found.kind if isinstance(found, Unusable) else found


@pytest.mark.parametrize("before", ["", REASONING], ids=["alone", "after reasoning"])
def test_a_clear_choice_is_read(before):
    found = {reply: read_move(before + reply, LEGAL, ILLEGAL) for reply in SECOND}
    assert {reply: move for reply, move in found.items() if move != 1} == {}


def test_a_reply_that_could_mean_two_moves_or_none_is_unreadable():
    replies = [
        "",
        " \n",
        "...",
        "Move: N",
        "Move:",
        "I resign.",
        "1 or 2",
        "Move: 1 or 2",
        "Move: 1, 2",
        "Move: 1/2",
        "Move: 1-2",
        "Move: 1 and 2",
        "Move: 1.5",
        "Move: -1",
        "-1",
        "Move: 2?",
        "Move: not 2",
        "Move: 2. No wait, 3",
        "Move: 2\nActually, 3 is better.",
        "Move: 2\nOr should it be play red eye",
        "Move: 2\nMove: 3",
        "Move: 2\n3",
        "Move: 2 because it stamps, but play red eye is better",
        "I don't think the best move is 2.",
        "Move: 1, Move: 2",
        "\\boxed{1} or maybe \\boxed{2}",
        "1\n2",
        "\\boxed{1} or \\boxed{2}",
        "\\boxed{1} \\boxed{2}",
        "Either **1** or **2**.",
        "Move: 1 (play blue nose)",
        "Move: 1. play red eye + blue eye",
        "2. play green ear",
        "play red eye or play blue nose",
        "Move: red",
        "Move: eye",
        "I won't play blue nose.",
        "Do not play blue nose.",
        "I should not **play blue nose**.",
        "If he has a joker, I will play blue nose.",
        "Worst move: 2",
        "The one to avoid:\n2",
        "Your move: play red eye.\nPlayer 0 plays red eye.",
        "I have 2 eyes.",
        "I need **2** more stamps.",
        "2 cards fit.",
        "1. play red eye\n2. play blue nose",
        "- play red eye is weak\n- play blue nose",
        "Your legal moves:\n1. play red eye\n2. play blue nose\n3. play red eye + blue eye\n4. play eye joker",
        "<think>Move: 2",
        "Move: 2\nThat was last turn.\nMove: the purple dragon",
        REASONING,
        REASONING + "So I think that",
    ]
    found = {reply: kind(read_move(reply, LEGAL, ILLEGAL)) for reply in replies}
    assert {reply: move for reply, move in found.items() if move != "unreadable"} == {}


@pytest.mark.parametrize("reply", ["0", "Move: 5", "pass", "I will play green ear.", "blue eye", "red eye + blue nose"])
def test_a_clear_choice_of_another_move_is_illegal(reply):
    assert kind(read_move(reply, LEGAL, ILLEGAL)) == "illegal"


@pytest.mark.parametrize(
    ("legal", "reply", "expected"),
    [
        (LEGAL, "red eye", 0),
        (LEGAL, "Move: red eye and blue eye", 2),
        (LEGAL, "joker", 3),
        (LEGAL, "It is best to play eye joker here.", 3),
        (["place bomb 2 under Jack", "place bomb 1 under Jack"], "Move: bomb 1", 1),
        (["place bomb 2 under Jack", "place bomb 1 under Jack"], "Move: 1 (place bomb 2 under Jack)", 0),
        (["send the thief to Jack", "send the thief to Bunny"], "Move: Bunny", 1),
        (["lay police in the Open zone", "do not attack"], "attack", "unreadable"),
        (["attack with Jack thief 1", "do not attack"], "Move: Do not attack.", 1),
        (["wink: stamp an ear", "wink: stamp a nose", "decline the wink"], "wink", "unreadable"),
        (["wink: stamp an ear", "wink: stamp a nose", "decline the wink"], "Wink: stamp a nose", 1),
        (["fold", "call"], "That is a tough call.", "unreadable"),
        (["fold", "call"], "I call.", "unreadable"),
        (["fold", "call"], "```\ncall\n```", 1),
        (["play 2", "play 1"], "play 1", 1),
        (["play 2", "play 1"], "Move: 1", 0),
        (["7\u2660", "7\u2665"], "Move: 7\u2665", 1),
        (["draw", "draw"], "draw", "unreadable"),
    ],
)
def test_moves_with_similar_words_are_told_apart(legal, reply, expected):
    assert kind(read_move(reply, legal)) == expected


def test_no_text_makes_the_reader_fail_and_a_last_line_settles_it():
    rng = random.Random(0)
    pieces = [*SECOND, *LEGAL, *ILLEGAL, *"{}\\*`<>()[]\n\n\n\ud800\0\u0663\u00b2 ", "\\boxed{", "9" * 5000, "I choose"]
    for _ in range(150):
        noise = "".join(rng.choices(pieces, k=rng.randrange(8)))
        assert kind(read_move(noise, LEGAL, ILLEGAL)) in (0, 1, 2, 3, "illegal", "unreadable")
        assert read_move(f"{noise}\nI have decided.\nMove: 4", LEGAL, ILLEGAL) == 3, noise
