"""The system's Chromium plays at a real server."""

import datetime
import os
import re
import shutil
from dataclasses import replace

import pytest
from numba.core import event
from play.browsing import DESKTOP, IN_THE_PAGE, PHONE, SIZES, STATE, Person
from playwright.sync_api import expect, sync_playwright

from ludogym.arena._records.records import append_record, read_records

pytestmark = pytest.mark.slow

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE = 300_000  # Milliseconds. On a cold cache, the first deal and the first review wait for the compiler.


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--disable-gpu"])


@pytest.fixture
def visit(browser, serve):
    """Serves a room and opens its page. The test fails on any console error or request to elsewhere."""
    faults, pages = [], []

    def open_page(room, size=DESKTOP, pace="0", motion="reduce"):
        viewport, address = {"width": size[0], "height": size[1]}, f"{serve(room)}/"
        page = browser.new_page(viewport=viewport, reduced_motion=motion, locale="en-GB", timezone_id="Asia/Tokyo")
        pages.append(page)
        page.set_default_timeout(PATIENCE)
        page.clock.install(time=0)
        page.clock.pause_at(datetime.datetime.now(datetime.UTC))
        page.add_init_script(f"localStorage.pace ??= '{pace}'; (() => {{{IN_THE_PAGE}}})()")
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(address)
        page.faults = faults
        return Person(page), page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def last_table(room):
    return list(room.tables.values())[-1]


def play_behind_the_page(room, until):
    """As another window would, with the first legal move each time."""
    with room.using(list(room.tables)[-1]) as table:
        while not until(table):
            if table.stage == "handover":
                table.reveal(table.token)
            else:
                table.move(table.token, table.sitting.game.legal_actions()[0])
    return table


def is_over(table):
    return table.stage == "over"


def may_decline(table):
    game = table.sitting.game
    return table.stage == "turn" and game.state.opening and game.action_mask()[-1]


def review(me, room):
    """The page asks for the result at intervals, so its clock must move."""
    me.press("#analyse")
    while me.stage("reviewing", "review") != "review":
        me.page.wait_for_timeout(100)
        me.wait(250)
    return last_table(room).analysis(start=False).report()["result"]


def test_every_control_does_its_work_under_the_mouse(visit, make_room):
    room = make_room(bots=[], hint="greedy", seed=2)
    room.record_file.write_text('{"format":"ludogym-record","version":1,"ga\n')
    me, page = visit(room)
    me.press("summary")
    expect(page.locator("details p")).to_be_visible()
    me.sees("details p", "line 1")
    me.press(".game:has-text('BeffaBabbo')")
    me.choose("[name=gifts]", "40")
    me.choose("[name=thief_attack]", "false")
    me.drum("#show-rules", lambda: me.sees("#rules[open]", "Hide one card"))
    me.drum("#close-rules", expect(page.locator("#rules")).to_be_hidden)
    me.press(".game:has-text('FaceStamp')")
    assert page.input_value("[name=who-1]") == '"greedy"'
    me.seat("person", "nobody")
    me.press("#start")
    me.sees("#problem", "The number of players in FaceStamp is 2, 3 or 4.")
    assert "400" in page.faults.pop()
    me.drum("#problem", expect(page.locator("#problem")).to_be_hidden)
    me.seat("person", "greedy")
    me.press("[name=name-0]")
    page.keyboard.type("<i>Ada</i>&")
    me.choose("[name=first]", "0")

    me.drum("#start", "turn")
    me.drum("#read-rules", lambda: me.sees("#rules[open]", "Match both to stamp"))
    me.press("#close-rules")
    me.press("#hint")
    me.sees("#advice", "The greedy bot gives each move")
    table = last_table(room)
    best = table.sitting.hint().moves[0][0]
    me.drum("#board .hinted", "turn")
    assert table.sitting.actions[0] == best
    me.sees("#log", "<i>Ada</i>& plays")
    assert page.locator("i").count() == 0

    lines = [line for line, _, logged in table.sitting.story(0) if logged]
    me.press("#back", 3)
    me.sees("#message", f"Paused. {lines[-3]}")
    me.press("#next")
    me.sees("#message", lines[-2])
    me.choose("#pace", "1600")
    me.press("#toggle")
    me.stage("showing")
    me.press("#toggle")
    me.stage("paused")
    me.press("#skip")
    me.stage("turn")
    me.choose("#pace", "0")

    me.drum("#home", lambda: me.sees("#in-progress", "<i>Ada</i>& against Remy (easy bot)"))
    me.drum("text=Go on", "turn")
    expect(page.locator("#welcome")).to_be_hidden()
    me.play_by_keyboard()
    me.sees("#message", re.compile(r"wins\. .* finished a face\. Stamps: .*\s6, .*\s\d\."))
    result = review(me, room)
    costly = [next(move for move in result["moves"] if move["number"] == number) for number in result["costliest"]]
    me.sees("#message", f"etter: {costly[0]['better_text']}, for")
    assert page.locator("#board .hinted title").first.text_content() == costly[0]["better_text"]
    assert page.locator("#board .played title").first.text_content() == costly[0]["text"]
    assert len(page.get_attribute("#plot .line-0", "points").split()) == len(result["moves"]) + 1
    me.press("#tip")
    expect(page.locator("#costliest button").nth(1)).to_have_attribute("aria-current", "true")
    me.press("#costliest button")
    expect(page.locator("#costliest button").nth(0)).to_have_attribute("aria-current", "true")
    with page.expect_response(re.compile(r"analysis/\d")):
        me.press("#plot")
    me.drum("#done", "over")

    me.drum("#review", "paused")
    me.sees("#message", "goes first")
    me.press("#slider")
    expect(page.locator("#message")).not_to_contain_text("goes first")
    page.reload()
    me.drum("#again", "turn")
    assert [player.name for player in last_table(room).sitting.players] == ["<i>Ada</i>& (person)", "greedy"]
    assert (len(room.tables), last_table(room).sitting.setup.options["first_player"]) == (2, 0)
    me.press("#home")
    me.drum("text=Delete", expect(page.locator("#in-progress")).to_be_hidden)
    me.drum("text=Watch", "paused")
    assert me.seen - me.pressed <= {"know-rules", "move button"}, "the shared table's test presses those two"


@pytest.mark.parametrize("size", SIZES, ids=str)
def test_a_shared_table_is_in_view_and_no_second_tap_shows_a_hand_or_plays(visit, make_room, size):
    room = make_room("beffababbo", hint="greedy", first_player=0, max_rounds=1, deck={"gift": 20, "police": 40})
    me, page = visit(room, size)
    me.seat("person", "person", "random", "nobody")
    page.fill("[name=name-0]", "Maximiliana Wren")
    me.has_all_in_view()
    me.drum("#start", "handover")
    me.has_all_in_view()
    me.drum("#know-rules", "handover")
    me.drum("#reveal", "turn")
    me.drum("#hide", "covered")
    me.sees("#board", "All hands are hidden")
    me.sees("#message", "Santa (Maximiliana Wren), keep the screen.")

    table = play_behind_the_page(room, may_decline)
    page.reload()
    me.stage("handover")
    me.sees("#board", "All hands are hidden")
    me.drum("#reveal", "turn")
    me.has_all_in_view()
    played = len(table.sitting.actions)
    me.drum("#buttons [data-action]", "turn", "handover", "covered", "over")
    assert table.sitting.actions[played] == table.sitting.setup.num_actions - 1

    play_behind_the_page(room, is_over)
    page.reload()
    me.sees("#message", "The limit of 1 round was reached, so the most gifts win. Gifts:")
    me.has_all_in_view()
    review(me, room)
    me.has_all_in_view()
    me.drum("#again", "handover")
    me.press("#home")
    me.sees("#ranking", "BeffaBabbo: character ranking")
    me.has_all_in_view()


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
        page.mouse.click(*spot)
        page.keyboard.press("Enter")
    assert page.evaluate(STATE) == before

    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    me.stage("turn")
    before = page.evaluate(STATE)
    me.wait(5000)
    page.keyboard.press("Enter")
    assert page.evaluate(STATE) == before


def test_events_are_shown_one_by_one_and_a_reload_keeps_the_game(visit, make_room):
    room = make_room("facestamp", first_player=1)
    me, page = visit(room, pace="400", motion="no-preference")
    page.evaluate("""() => {
        window.said = [];
        const message = document.getElementById("message");
        new MutationObserver(() => said.push(message.textContent)).observe(message, { childList: true });
    }""")
    me.press("#start")
    page.clock.resume()
    me.stage("turn")
    assert page.evaluate("said")[:-1] == [line for line, _, _ in last_table(room).sitting.story(0)]

    before = page.inner_html("#board"), page.inner_html("#log")
    page.reload()
    me.stage("turn")
    assert (page.inner_html("#board"), page.inner_html("#log")) == before


def test_a_move_from_a_stale_page_is_refused_and_shows_no_other_hand(visit, make_room):
    room = make_room("facestamp", first_player=0)
    me, page = visit(room, PHONE)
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
    assert "409" in page.faults.pop()


def test_a_watched_game_keeps_its_whole_log_and_loses_no_quick_press(visit, make_room):
    room = make_room("beffababbo", max_rounds=5)
    me, page = visit(room, pace="900")
    me.seat("random", "greedy", "nobody", "nobody")
    me.press("text=Watch the bots")
    me.stage("rolling")
    page.keyboard.press("s")
    me.stage("end")
    lines = [line for line, _, logged in last_table(room).sitting.story(None) if logged]
    assert page.locator("#log li").all_text_contents() == lines[::-1]
    assert len(lines) > 150

    held = []
    page.route("**/events/*", lambda route: held.append(route))  # No picture arrives between the presses.
    for key in ["ArrowLeft"] * 9 + ["ArrowRight"] * 2:
        page.keyboard.press(key)
    me.press("#back", 4)
    page.unroute("**/events/*")
    me.sees("#message", lines[-12])
    assert held and page.locator("#log li").count() == len(lines) - 11
    assert read_records(room.record_file)[0].bots == ["random", "greedy"]


def test_the_page_says_when_the_server_compiles_or_stops_and_goes_on_by_itself(visit, make_room, serve):
    room = make_room("facestamp", first_player=0)
    me, page = visit(room)
    me.press("#start")
    me.press("#board [data-action]")
    me.stage("turn")
    board = page.inner_html("#board")
    page.clock.resume()
    event.start_event("numba:compile", {"dispatcher": None, "args": ()})
    try:
        me.sees("#notice", "only the first time")
    finally:
        event.end_event("numba:compile", {"dispatcher": None, "args": ()})

    serve.stop()
    me.sees("#notice", "Ludogym has stopped")
    assert "Your turn" not in page.inner_text("#message")
    again = make_room("facestamp")
    serve(again, again.last_port())
    me.sees("#message", "Your turn")
    assert page.inner_html("#board") == board
    page.faults[:] = [fault for fault in page.faults if "net::ERR_" not in fault]


def test_the_list_of_finished_games_gives_the_readers_own_time(visit, make_room, finished_game):
    room = make_room("facestamp")
    late = datetime.datetime(2031, 5, 6, 20, 15, tzinfo=datetime.UTC)
    append_record(room.record_file, replace(finished_game("facestamp"), date=late.date(), time=late))
    me, _ = visit(room)
    me.sees("#saved li", re.compile(r"FaceStamp: \w+ wonAda against Remy \(easiest bot\)Stamps: .* 7 May 2031, 05:15"))
