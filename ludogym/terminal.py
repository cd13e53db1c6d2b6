"""The table of `ludogym play --terminal`: the same game as in the browser, told in text and played by typing."""

import sys
import time
from collections.abc import Callable, Sequence

from ludogym._play.sitting import Sitting, score_in_words
from ludogym.envs._bots.language import ServerError
from ludogym.envs.errors import LudogymError, PolicyError, printable, shown
from ludogym.envs.pictures.scene import ONLOOKER

BEAT = 0.5  # Seconds for which an ordinary event stays the last line.
SETTLE = 0.5  # Seconds. An Enter that comes sooner after a handover was meant for what came before.
LONG_WAIT = 2.0  # Seconds. After a longer wait for a bot, a shared keyboard may have changed hands.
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
    viewer = ONLOOKER if sitting.is_shared else next(iter(sitting.people), None)
    at_keyboard = None
    events_told = 0
    events_heard = dict.fromkeys(sitting.people, 0)  # By each person in private, with their own cards named.
    if sitting.people:
        print(_COMMANDS)
    while True:
        asked = sitting.asked
        _narrate(sitting, viewer, events_told, paced=True)
        events_told = len(sitting.events)
        if asked is None:
            reason = sitting.guide.ending(sitting.setup, sitting.game.state)
            print("", *filter(None, [sitting.game.text(), reason, score_in_words(sitting.game)]), sep="\n")
            return
        if not sitting.people:
            _advance(sitting)
            continue
        if viewer != asked:
            _hand_over(sitting.setup.sides[sitting.setup.seat_sides[asked]], asked == at_keyboard)
            viewer = at_keyboard = asked
            _narrate(sitting, viewer, events_heard[asked], paced=False)
        events_heard[asked] = events_told
        if not _take_move(sitting) and sitting.is_shared:
            viewer = ONLOOKER


def pick(question: str, options: Sequence[str]) -> int:
    """Ask until the answer is one of the options, and return its index."""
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
    """The review of the people's moves, or of the bots' if no person played, as text."""
    return str(sitting.adviser.review(sitting.record(), sitting.reviewed_seats(), progress))


def _hand_over(name: str, has_keyboard: bool) -> None:
    again = f"{name}, it is you again. When the others have looked away, press Enter. "
    request = again if has_keyboard else f"Pass the keyboard to {name}, then press Enter. "
    start = time.monotonic()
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


def _take_move(sitting: Sitting) -> bool:
    """Ask for a move and play it, again if a bot then fails. Returns whether the person's hand may stay in view.

    A person who quits after a fault gets the whole error, which shows the bot's cards.
    """
    fault = None
    while True:
        try:
            action = _ask_move(sitting)
            if sitting.is_shared:
                _clear()  # At once, since the keyboard may change hands while a bot thinks.
            start = time.monotonic()
            return sitting.play(action) and time.monotonic() - start < LONG_WAIT
        except (PolicyError, ServerError) as error:
            fault = error
            print(f"\n{_without_cards(error)}\nNothing was played. Choose a move to try again, or quit.")
            if sitting.is_shared:
                _hand_over(sitting.setup.sides[sitting.setup.seat_sides[sitting.asked or 0]], has_keyboard=True)
        except Quit:
            if fault:
                raise fault from None
            raise


def _advance(sitting: Sitting) -> None:
    """Let bots alone play on. If one fails, a person who is watching may have it asked again."""
    try:
        sitting.advance()
    except (PolicyError, ServerError) as error:
        if not sys.stdin.isatty():
            raise
        try:
            _read(f"\n{_without_cards(error)}\nPress Enter to try again, or type quit. ")
        except Quit:
            raise error from None


def _without_cards(error: Exception) -> str:
    """An error in one line. The details of a bot's fault are left out, since they show its cards and the seed."""
    line = printable(str(error).partition("\n")[0])
    return f"The {line.partition(': ')[0]}." if isinstance(error, PolicyError) else line


def _ask_move(sitting: Sitting) -> int:
    question, choices = sitting.question()
    actions = list(choices)
    moves = list(choices.values())
    print(f"\n{sitting.position.text(sitting.asked)}\n")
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
    if hint.payoff is None:
        print(f"  The {printable(hint.bot)} bot puts your chance of winning at {hint.win_chance:.0%}.")
    else:
        print(f"  The {printable(hint.bot)} bot expects your payoff to be {hint.payoff:+.2f}.")
    if hint.measure == "odds":
        print("  This is a quick opinion. A review is a stronger judge, and may disagree.")


def _list(question: str, options: Sequence[str]) -> None:
    print(question, *(f"  {number}. {option}" for number, option in enumerate(options, 1)), sep="\n")


def _match(answer: str, options: Sequence[str]) -> int | None:
    """The index of the option that the answer names, by its number or its words. If there is none, print why."""
    numbers = [str(number) for number in range(1, len(options) + 1)]
    if answer in numbers:
        return numbers.index(answer)
    words = answer.split()
    spelled = [option.lower().split() for option in options]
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
