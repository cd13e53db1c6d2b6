"""`ludogym check` finds each mistake that is planted in a game, and blames the right rule."""

import pytest
from support import slips

import ludogym
from ludogym import GameError, LudogymError, check_game, cli
from ludogym.envs.registry import GAMES, Entry

pytestmark = pytest.mark.slow

SOUND = slips.SPEC
FOUND = {
    "never_asks": ("proceed", "never called `ask` or `finish`"),
    "loops": ("proceed", "endless loop"),
    "no_winner": ("proceed", "no winner"),
    "third_winner": ("proceed", "there are 2 sides"),
    "absent_seat": ("proceed", "asks seat 2"),
    "outside_range": ("act", "leaves 101 in the field `spare`"),
    "changes_kit": ("act", "changes the kit"),
    "own_chance": ("proceed or act", "one game for one seed"),
    "unsaved": ("State", "loses `scratch`"),
    "no_action": ("legal", "no action"),
    "absent_action": ("legal", "allows action 3"),
    "mask_leaks": ("legal", "hidden card"),
    "index": ("observe", "index that is out of range"),
    "beyond_bounds": ("observe", "section `seat`, which is declared from 0 to 1"),
    "observe_leaks": ("observe", "another `hand`"),
    "observe_writes": ("observe", "changes the state's `spare`"),
    "reveal_overwrites": ("reveal", "`hand`, which is not secret"),
    "redeal_own_card": ("redeal", "changes what seat . knows"),
    "redeal_remembers": ("redeal", "depends on the hidden cards.*`spare`"),
    "redeal_copies_card": ("redeal", "wrong cards"),
    "nan_payoff": ("payoff", "nan after a forfeit"),
    "witness_leaks": ("witness", "hidden card"),
    "unnamed_event": ("witness", "event type 10"),
    "text_leaks": ("text", "hidden card"),
    "text_raises": ("text", r"KeyError: 'board' \(.*slips.py, line \d+\)"),
    "text_crashes": ("text", "Segmentation fault"),
    "narrate_leaks": ("narrate", "hidden card"),
    "picture_leaks": ("picture", "hidden card"),
    "same_words": ("describe", "several legal actions 'bet'"),
    "check_refuses": ("check", "the raises are wrong"),
}


@pytest.fixture(autouse=True)
def use(monkeypatch):
    def use(spec):
        monkeypatch.setitem(GAMES, "slips", Entry("slips", "example/Slips-v0", spec))

    use("support.slips:SPEC")
    return use


def test_every_planted_slip_is_tried():
    assert {slip.name for slip in slips.Slip} == {*FOUND, "none", "redeal_idle"}


def test_a_sound_game_passes(capsys):
    cli.main(["check", "slips"])
    assert "slips: no fault found in 50 games at 1 table" in capsys.readouterr().out


@pytest.mark.parametrize("slip", FOUND)
def test_a_slip_is_found_and_its_rule_is_named(slip):
    rule, words = FOUND[slip]
    with pytest.raises(GameError, match=f"^slips: `{rule}` .*{words}") as caught:
        check_game("slips", slip=slip)
    assert (caught.value.rule, caught.value.options) == (rule, {"slip": slip})


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("UNDECORATED", r"`proceed` does not compile: `undecorated` lacks the decorator @rule \(.*slips.py, line"),
        ("UNDECORATED_ITSELF", "`proceed` does not compile: it lacks the decorator @rule"),
        ("ALLOCATING", "`proceed` does not compile: it allocates"),
        ("MISSPELLED", "`proceed` does not compile: .*sparre"),
        ("IDLE", "`redeal` .* deals no hidden card anew"),
    ],
)
def test_a_fault_of_the_whole_game_takes_a_few_lines(use, spec, words):
    use(f"support.slips:{spec}")
    with pytest.raises(GameError, match=words) as caught:
        check_game("slips")
    assert len(str(caught.value).splitlines()) < 8 and len(str(caught.value)) < 600


def test_the_command_exits_with_1_and_prints_python_that_shows_the_fault(capsys):
    with pytest.raises(SystemExit, match=r"^1$"):
        cli.main(["check", "slips", "--slip", "observe_leaks"])
    code = [line[4:] for line in capsys.readouterr().out.splitlines() if line.startswith("    ")]
    before, after = {"ludogym": ludogym}, {"ludogym": ludogym}
    exec("\n".join(code[:-1]), before)
    exec("\n".join(code), after)
    assert "resample" in code[-1] and (before["game"].observation() != after["game"].observation()).any()


def test_a_game_in_a_test_module_can_be_checked(use):
    use(f"{__name__}:SOUND")
    assert check_game("slips", games=2).games == 2


@pytest.mark.parametrize(
    ("keywords", "words"),
    [({"games": 0}, "games must be"), ({"seed": -1}, "seed must be"), ({"tables": 3}, "tables"), ({"x": 1}, "'x'")],
)
def test_a_bad_argument_is_no_fault_of_the_game(keywords, words):
    with pytest.raises(LudogymError, match=words) as caught:
        check_game("slips", **keywords)
    assert not isinstance(caught.value, GameError)
