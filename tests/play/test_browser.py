"""The system's Chromium plays at a real server."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from ludogym.arena.records import read_records

pytestmark = pytest.mark.slow

DESKTOP, PHONE = {"width": 1280, "height": 760}, {"width": 360, "height": 740}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE = 180_000  # Milliseconds. On a cold cache, the first deal waits for the compiler.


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

    def open_page(room, viewport=DESKTOP, pace="0", motion="reduce"):
        address, page = f"{serve(room)}/", browser.new_page(viewport=viewport, reduced_motion=motion)
        pages.append(page)
        page.set_default_timeout(PATIENCE)
        page.add_init_script(f"localStorage.setItem('pace', '{pace}')")
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(address)
        page.faults = faults
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def stage(page, *stages):
    """Waits for one of the stages, and returns it."""
    found = "stages => stages.find(stage => stage === document.getElementById('table').dataset.stage)"
    return page.wait_for_function(found, arg=list(stages)).json_value()


def seat(page, *takers):
    for place, who in enumerate(takers):
        page.select_option(f"[name=who-{place}]", f'"{who}"')


def fits(page, *selectors):
    width, height = page.viewport_size.values()
    boxes = [page.locator(selector).bounding_box() for selector in selectors]
    inside = all(
        box["x"] >= 0 and box["x"] + box["width"] <= width and box["y"] + box["height"] <= height for box in boxes
    )
    return inside and page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_whole_game_of_facestamp_by_keyboard_then_a_look_back(visit, make_room):
    room = make_room(bots=["expert"])
    page = visit(room)
    page.fill("[name=name-0]", "<i>Ada</i>&")
    page.keyboard.press("Enter")
    stage(page, "turn")
    assert fits(page, "#board", "#bar")
    page.keyboard.press("r")
    expect(page.locator("#rules")).to_contain_text("Match both to stamp")
    page.keyboard.press("Escape")
    while stage(page, "turn", "over") == "turn":
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")

    (record,) = read_records(room.record_file)
    assert record.bots == ["<i>Ada</i>& (person)", "expert"]
    expect(page.locator("#log")).to_contain_text("<i>Ada</i>& plays")
    expect(page.locator("#board")).to_contain_text("<i>Ada</i>&")
    assert page.locator("i").count() == 0
    ending = page.inner_text("#message b")
    page.click("#review")
    expect(page.locator("#message")).to_contain_text("goes first")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#message")).to_contain_text("top card is turned")
    page.click("#back")
    expect(page.locator("#message")).to_contain_text("goes first")
    page.press("#slider", "End")
    expect(page.locator("#message b")).to_have_text(ending)


def test_a_whole_game_of_beffababbo_on_a_phone_feeds_the_ranking(visit, make_room):
    room = make_room(bots=["greedy"])
    page = visit(room, PHONE)
    page.click(".game:has-text('BeffaBabbo')")
    seat(page, "greedy", "nobody", "person", "greedy")
    assert fits(page, "#start")
    page.click("#start")
    stage(page, "turn")
    assert fits(page, "#board", "#bar")
    assert page.get_attribute("#board svg", "viewBox") == "0 0 400 600"
    while stage(page, "turn", "over") == "turn":
        page.locator("#play [data-action]").first.click()

    (record,) = read_records(room.record_file)
    assert record.options["characters"] == ["Santa", "Bunny", "Jack"]
    expect(page.locator("#message")).to_contain_text(record.replay().outcome())
    page.click("#home")
    expect(page.locator("#ranking")).to_contain_text("after 1 game")
    page.click("#saved button")
    stage(page, "paused")
    expect(page.locator("#message")).to_contain_text("Round 1")


def test_events_are_shown_one_by_one_and_a_reload_keeps_the_game(visit, make_room):
    room = make_room("facestamp", first_player=1)
    page = visit(room, pace="400", motion="no-preference")
    page.evaluate("""() => {
        window.said = [];
        const message = document.getElementById("message");
        new MutationObserver(() => said.push(message.textContent)).observe(message, { childList: true });
    }""")
    page.click("#start")
    stage(page, "turn")
    (table,) = room.tables.values()
    assert page.evaluate("said")[:-1] == [line for line, _, _ in table.sitting.story(0)]

    before = page.inner_html("#board"), page.inner_html("#log")
    page.reload()
    stage(page, "turn")
    assert (page.inner_html("#board"), page.inner_html("#log")) == before
    page.click("#home")
    page.click("#in-progress >> text=Go on")
    stage(page, "turn")
    assert page.inner_html("#board") == before[0]


def test_a_hint_marks_the_move_and_a_double_click_plays_once(visit, make_room):
    room = make_room("beffababbo", first_player=0)
    page = visit(room)
    page.click("#start")
    page.click("#hint")
    expect(page.locator("#advice")).to_contain_text("Your chance of winning")
    (table,) = room.tables.values()
    best = table.sitting.hint().moves[0][0]
    page.dblclick(".hinted")
    expect(page.locator("#message")).to_contain_text("Befana's column")
    assert table.sitting.actions == [best]


def test_people_pass_the_screen_and_a_move_from_a_stale_page_is_refused(visit, make_room):
    room = make_room("facestamp", first_player=0)
    page = visit(room, PHONE)
    seat(page, "person", "person")
    page.click("#start")
    expect(page.locator("#message")).to_contain_text("Pass the screen to Pip")
    expect(page.locator("#board")).to_contain_text("All hands are hidden")
    page.click("#reveal")
    stage(page, "turn")

    (table,) = room.tables.values()
    while table.stage == "turn":  # As another tab would.
        table.move(table.token, table.sitting.game.legal_actions()[0])
    played = list(table.sitting.actions)
    page.locator("#play [data-action]").first.click()
    expect(page.locator("#problem")).to_contain_text("moved on")
    expect(page.locator("#message")).to_contain_text("Pass the screen to Remy")
    assert table.sitting.actions == played
    assert "409" in page.faults.pop()


def test_bots_can_be_watched_to_the_end(visit, make_room):
    room = make_room("facestamp", max_turns=6)
    page = visit(room)
    seat(page, "random", "greedy", "expert")
    page.click("text=Watch the bots")
    stage(page, "end")
    assert read_records(room.record_file)[0].bots == ["random", "greedy", "expert"]
