"""The same table as the browser's, in text."""

import sys
import time
from collections.abc import Callable, Sequence

from ludogym._play.sitting import Sitting, score_in_words
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.pictures.scene import ONLOOKER

BEAT = 0.5  # Seconds.
SETTLE = 0.5  # Seconds. An Enter that comes sooner after a handover was meant for what came before.
_CLEAR = "\033[2J\033[3J\033[H"  # The screen, and what has scrolled off it.
_COMMANDS = "Type a move's number or its words; or hint, rules or quit."
_MEASURES = {
    "odds": ("How often the bot would play each move", "4.0%"),
    "win_chance": ("Your chance of winning after each move", "4.0%"),
    "payoff": ("What each move pays on average", "+6.2f"),
}


class Quit(Exception):
    """The person typed quit, or their input ended."""


def play(sitting: Sitting) -> None:
    """Play to the end, or raise Quit. Several people take turns at the keyboard."""
    shared = len(sitting.people) > 1
    viewer = ONLOOKER if shared else sitting.people[0] if sitting.people else None
    told, holder = 0, None
    heard = dict.fromkeys(sitting.people, 0)
    if sitting.people:
        print(_COMMANDS)
    while True:
        asked = sitting.game.current_player
        _narrate(sitting, viewer, told, paced=True)
        told = len(sitting.events)
        if asked is None:
            reason = sitting.guide.ending(sitting.setup, sitting.game.state)
            print("", *filter(None, [sitting.game.text(), reason, score_in_words(sitting.game)]), sep="\n")
            return
        if not sitting.people:
            sitting.advance()
            continue
        if viewer != asked:
            _hand_over(sitting.setup.sides[sitting.setup.seat_sides[asked]], asked == holder)
            viewer = holder = asked
            _narrate(sitting, viewer, heard[asked], paced=False)
        heard[asked] = told
        if not sitting.play(_ask_move(sitting)) and shared:
            viewer = ONLOOKER
            _clear()


def pick(question: str, options: Sequence[str]) -> int:
    """Ask until the answer is one of the options."""
    _list(question, options)
    while (index := _match(_read("> "), options)) is None:
        pass
    return index


def offer_review(sitting: Sitting) -> bool:
    """Whether the people want their finished game reviewed."""
    try:
        return _read("\nType review to see where the game was won or lost, or press Enter to leave. ") == "review"
    except Quit:
        return False


def review(sitting: Sitting, progress: Callable[[int, int], None]) -> str:
    """The review of the people's moves, or with none at the table of the bots'."""
    return str(sitting.adviser.review(sitting.record(), sitting.reviewed_seats(), progress))


def _hand_over(name: str, has_keyboard: bool) -> None:
    again = f"{name}, it is you again. When the others have looked away, press Enter. "
    request, start = again if has_keyboard else f"Pass the keyboard to {name}, then press Enter. ", time.monotonic()
    _read(f"\n{request}")
    while sys.stdin.isatty() and time.monotonic() - start < SETTLE:
        start = time.monotonic()
        _read(request)
    _clear()


def _narrate(sitting: Sitting, viewer: int | None, start: int, paced: bool) -> None:
    for line, beats, logged in sitting.story(viewer, start):
        if logged:
            print(f"  {line}", flush=True)
            if paced and sys.stdout.isatty():
                time.sleep(BEAT * beats)


def _ask_move(sitting: Sitting) -> int:
    game = sitting.game
    actions = game.legal_actions()
    moves, question = [game.describe(action) for action in actions], sitting.guide.prompt(sitting.setup, game.state)
    print(f"\n{game.text(game.current_player)}\n")
    _list(question, moves)
    while True:
        answer = _read("> ")
        if answer == "hint":
            _hint(sitting)
        elif answer in ("rules", "help", "?"):
            print(*(f"{rule.heading}\n  {rule.text}" for rule in sitting.guide.rules), _COMMANDS, sep="\n")
            _list(question, moves)
        elif (index := _match(answer, moves)) is not None:
            return actions[index]


def _hint(sitting: Sitting) -> None:
    try:
        hint = sitting.hint()
    except LudogymError as error:
        print(f"No hint: {printable(str(error))}")
        return
    heading, style = _MEASURES[hint.measure]
    print(f"  {heading}:")
    for action, number in hint.moves:
        print(f"  {number:{style}}  {sitting.game.describe(action)}")
    print(f"  The {sitting.adviser.name} bot puts your chance of winning at {hint.win_chance:.0%}.")


def _list(question: str, options: Sequence[str]) -> None:
    print(question, *(f"  {number}. {option}" for number, option in enumerate(options, 1)), sep="\n")


def _match(answer: str, options: Sequence[str]) -> int | None:
    """The option that the answer numbers, spells out or alone fits. If there is none, says why."""
    numbers = [str(number) for number in range(1, len(options) + 1)]
    if answer in numbers:
        return numbers.index(answer)
    words, spelled = answer.split(), [option.lower().split() for option in options]
    # A bare number never stands for a card's value: "9" must not play "bomb 9" by a slip.
    fitting = [index for index, own in enumerate(spelled) if words and not answer.isdigit() and set(words) <= set(own)]
    exact = [index for index in fitting if words in (spelled[index], spelled[index][1:])]
    if len(exact or fitting) == 1:
        return (exact or fitting)[0]
    problem = "fits more than one choice" if fitting else "is not one of the choices"
    print(f"{shown(answer)} {problem}. Type a number from 1 to {len(options)}, or quit.")
    return None


def _read(prompt: str) -> str:
    while True:
        try:
            answer = input(prompt).strip().lower()
        except EOFError:
            raise Quit from None
        except UnicodeDecodeError:
            print("That was not text.")
            continue
        if answer in ("quit", "exit", "q"):
            raise Quit
        return answer


def _clear() -> None:
    print(_CLEAR if sys.stdout.isatty() else "\n", end="", flush=True)
