"""Several people at one screen, in a real browser. tests/integrations/firefox runs these tests too."""

import threading

import pytest
from play.browsing import PHONE, STATE, UPRIGHT, WIDE, is_over, last_table, may_decline, play_behind_the_page, review
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

HIDDEN = "All hands are hidden"


@pytest.mark.parametrize("sizes", [UPRIGHT, WIDE], ids=["upright", "wide"])
def test_a_shared_table_is_in_view_and_no_second_tap_shows_a_hand_or_plays(visit, make_room, sizes):
    room = make_room("beffababbo", hint="greedy", first_player=0, max_rounds=1, deck={"gift": 20, "police": 40})
    me, page = visit(room, sizes[0])
    me.seat("person", "person", "random", "nobody")
    page.fill("[name=name-0]", "W" * 16)
    me.has_all_in_view(sizes)
    me.drum("#start", "handover")
    me.has_all_in_view(sizes)
    me.drum("#know-rules", "handover")
    me.drum("#reveal", "turn")
    me.drum("#hide", "covered")
    me.sees("#board", "All hands are hidden")
    me.sees("#message", f"Santa ({'W' * 16}), keep the screen.")

    table = play_behind_the_page(room, may_decline)
    page.reload()
    me.stage("handover")
    me.sees("#board", "All hands are hidden")
    me.drum("#reveal", "turn")
    me.has_all_in_view(sizes)
    me.press("#back")
    me.stage("paused")
    me.has_all_in_view(sizes)
    me.press("#skip")
    me.stage("turn")
    played = len(table.sitting.actions)
    me.drum("#buttons [data-action]", "turn", "handover", "covered", "over")
    assert table.sitting.actions[played] == table.sitting.setup.num_actions - 1

    play_behind_the_page(room, is_over)
    page.reload()
    me.sees("#message", "The limit of 1 round was reached, so the most gifts win. Gifts:")
    me.has_all_in_view(sizes)
    review(me, room)
    me.has_all_in_view(sizes)
    me.drum("#done", "over")
    me.drum("#review", "paused")
    me.has_all_in_view(sizes)
    me.press("#skip")
    me.stage("end")
    me.has_all_in_view(sizes)
    me.drum("#again", "handover")
    me.press("#home")
    me.sees("#ranking", "BeffaBabbo: character ranking")
    me.has_all_in_view(sizes)


@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_skip_has_no_successor_however_late_it_is_tapped_or_enter_is_pressed(visit, make_room, game):
    me, page = visit(make_room(game), PHONE, pace="900")
    me.seat("person", "person")
    me.press("#start")
    me.stage("showing")
    spot = me.press("#skip")
    me.stage("handover")
    before = page.evaluate(STATE)
    for delay in (0, 600, 5000):
        me.wait(delay)
        me.tap(spot)
        page.keyboard.press("Enter")
    assert page.evaluate(STATE) == before

    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    me.stage("turn")
    before = page.evaluate(STATE)
    me.wait(5000)
    page.keyboard.press("Enter")
    assert page.evaluate(STATE) == before


def test_a_move_from_a_stale_page_is_refused_and_shows_no_other_hand(visit, make_room):
    room = make_room("facestamp", first_player=0)
    me, _ = visit(room, PHONE)
    me.seat("person", "person")
    me.press("#start")
    me.press("#reveal")
    me.stage("turn")
    table = play_behind_the_page(room, lambda table: table.viewer == 1)
    played = list(table.sitting.actions)
    me.press("#play [data-action]")
    me.sees("#problem", "moved on")
    me.sees("#message", "Pass the screen to Remy")
    me.sees("#board", "All hands are hidden")
    assert table.sitting.actions == played
    me.forgives("409")


def test_a_hand_is_covered_while_a_slow_bot_thinks_and_can_be_hidden_after_back(visit, make_room, own_bot):
    answer = threading.Event()
    bots = own_bot(lambda observations, masks, seeds: (answer.wait(), masks.argmax(1))[1])
    one_colour = {"red eye": 28, "red ear": 28, "red nose": 2, "red mouth": 2}
    room = make_room("facestamp", bots=bots, first_player=0, deck=one_colour)
    me, page = visit(room, PHONE)
    me.seat("person", "own-0", "person")
    me.press("#start")
    me.press("#reveal")
    me.stage("turn")
    me.press("#back")
    me.stage("paused")
    me.sees("#board", "Pip's hand")
    me.press("#hide")
    me.stage("covered")
    me.press("#reveal")
    me.stage("turn")
    try:
        me.press("#board [data-action]")
        me.wait(200)
        assert HIDDEN in page.text_content("#board") and page.text_content("#log") == ""
        me.stage("waiting")
        me.wait(5000)
        me.sees("#notice", "your game")
    finally:
        answer.set()
    me.sees("#message", "Pass the screen to Lulu")
    expect(page.locator("#notice")).to_be_hidden()


def test_a_hand_stays_covered_if_its_turn_goes_on_after_a_long_wait(visit, make_room):
    room = make_room("beffababbo", first_player=0)
    me, page = visit(room, PHONE)
    me.seat("person", "person")
    me.press("#start")
    me.press("#reveal")
    me.stage("turn")
    me.aim("#board [data-action]")
    with room.using(list(room.tables)[-1]):  # Holds the move up, as a bot that is asked in between would.
        me.press("#board [data-action]")
        me.wait(3000)
    me.stage("covered")
    assert HIDDEN in page.text_content("#board") and len(last_table(room).sitting.actions) == 1


@pytest.mark.parametrize("sizes", [UPRIGHT, WIDE], ids=["upright", "wide"])
def test_show_my_cards_never_lies_under_the_last_tap(visit, make_room, sizes):
    room = make_room("beffababbo", first_player=0, deck={"gift": 20, "police": 40}, thief_attack=False)
    me, page = visit(room, sizes[0])
    me.seat("person", "person", "person", "person")
    page.fill("[name=name-1]", "W" * 16)
    me.press("#start")
    me.stage("handover")
    play_behind_the_page(room, lambda table: table.sitting.game.state.opening)
    page.reload()
    for width, height in sizes:
        page.set_viewport_size({"width": width, "height": height})
        for last in ("#hide", "#buttons [data-action]"):
            me.press("#reveal")
            me.stage("turn")
            spot = me.press(last)
            me.stage("handover", "covered")
            before = page.evaluate(STATE)
            me.wait(900)
            me.tap(spot)
            assert page.evaluate(STATE) == before

    me.press("#reveal")
    me.stage("turn")
    place = page.locator("#message").bounding_box()  # As if a card had lain where the button is about to be.
    me.tap((place["x"] + (30 if sizes is WIDE else place["width"] / 2), place["y"] + 15))
    page.evaluate("document.getElementById('hide').click()")
    me.stage("covered")
    assert page.locator("#bar.dodging").count() == 1


def test_each_window_must_ask_before_it_shows_a_hand(visit, make_room):
    me, page = visit(make_room("facestamp", first_player=0), PHONE)
    me.seat("person", "person")
    me.press("#start")
    me.stage("handover")
    other, other_page = me.second_window()
    other.stage("handover")
    other.press("#reveal")
    other.sees("#board", "Pip's hand")
    page.bring_to_front()
    me.press("#back")
    me.stage("paused")
    assert HIDDEN in page.text_content("#board") and "Pip's hand" in other_page.text_content("#board")


def test_the_screen_stops_for_a_person_with_no_card_to_play_unless_the_handover_is_quick(visit, make_room):
    room = make_room("beffababbo", first_player=0, deck={"gift": 20, "bomb 1": 40, "police": 1}, max_rounds=1)
    me, page = visit(room, PHONE)
    expect(page.locator("#handover")).to_be_hidden()
    me.seat("person", "person")
    me.sees("#handover", "Everyone then learns that they hold one")
    me.press("#start")
    me.stage("handover")
    table = play_behind_the_page(room, lambda table: table.sitting.timeline.decoy)
    moves = list(table.sitting.actions)
    page.reload()
    me.press("#reveal")
    me.sees("#message", "You have no card to play here")
    assert page.locator("#buttons button").all_text_contents() == ["Turn the parcel", "Hide"]
    me.press("#buttons [data-action]")
    me.sees("#message", "Pass the screen to Befana")
    assert table.sitting.actions == moves

    me.press("#home")
    me.seat("person", "person")
    me.press("#quick")
    me.press("#start")
    me.stage("handover")
    assert is_over(play_behind_the_page(room, lambda table: table.sitting.timeline.decoy or is_over(table)))
