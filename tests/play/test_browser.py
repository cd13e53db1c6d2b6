"""The system's Chromium plays at a real server."""

import datetime
import json
import re
from dataclasses import replace

import pytest
from numba.core import event
from play.browsing import PHONE, is_over, last_table, play_behind_the_page, review, wait_for_review
from playwright.sync_api import Error, expect

from ludogym._play import adviser
from ludogym.arena._records.records import append_record, read_records
from ludogym.cli import main
from ludogym.envs._bots.language import ServerError

pytestmark = pytest.mark.slow

ONE_COLOUR = {"red eye": 28, "red ear": 28, "red nose": 2, "red mouth": 2}  # Every card fits, and games are long.
SEED_OF_A_BAD_ATTACK = 7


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
    assert me.seen - me.pressed <= {"know-rules", "move button"}, "test_shared_screen.py presses those two"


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
    me.forgives("net::ERR_")


def test_the_list_of_finished_games_gives_the_readers_own_time(visit, make_room, finished_game):
    room = make_room("facestamp")
    late = datetime.datetime(2031, 5, 6, 20, 15, tzinfo=datetime.UTC)
    append_record(room.record_file, replace(finished_game("facestamp"), date=late.date(), time=late))
    me, _ = visit(room)
    me.sees("#saved li", re.compile(r"FaceStamp: \w+ wonAda against Remy \(easiest bot\)Stamps: .* 7 May 2031, 05:15"))


def restart(me, serve, room):
    """Stop the server, start another on the same files, and wait until the page has reloaded itself."""
    serve.stop()
    serve(room, room.last_port())
    me.page.evaluate("window.isOld = true")
    while True:
        try:
            if not me.page.evaluate("window.isOld"):
                break
            me.wait(1500)
        except Error:  # The reload has cut in.
            pass
        me.page.wait_for_timeout(50)
    me.forgives("net::ERR_")


def test_a_restart_or_a_reload_comes_back_to_the_same_place_of_a_finished_game(visit, make_room, serve):
    def new_room():
        return make_room("facestamp", hint="greedy", first_player=0, max_turns=4, deck=ONE_COLOUR)

    room = new_room()
    me, page = visit(room, PHONE)
    me.press("#start")
    me.press("#board [data-action]")
    me.stage("turn")
    me.choose("#pace", "1600")
    me.press("#board [data-action]")
    me.stage("showing")
    assert last_table(room).sitting.is_over
    line = page.text_content("#message")
    restart(me, serve, room := new_room())
    me.stage("showing")
    lines = [line for line, _, _ in last_table(room).sitting.story(0) if line]
    assert line in lines[:-1] and page.text_content("#message") in lines
    me.press("#skip")
    me.stage("over")

    review(me, room)
    me.press("#next" if page.get_attribute("#next", "aria-disabled") == "false" else "#back")
    page.wait_for_load_state("networkidle")
    place = page.evaluate("sessionStorage.getItem(`review ${location.hash.split('/')[1]}`)")
    page.reload()
    wait_for_review(me, room)
    before = page.inner_html("#play")
    assert page.get_attribute("#cursor", "style") == f"left: {(int(place) - 1) * 25}%;"
    restart(me, serve, room := new_room())
    wait_for_review(me, room)
    assert page.inner_html("#play") == before

    me.press("#again")
    me.stage("showing")
    me.press("#skip")
    me.press("#board [data-action]")
    me.stage("showing")
    me.press("#skip")
    me.stage("turn")
    board = page.inner_html("#board")
    page.go_back()
    me.stage("review")
    me.press("#again")
    me.sees("#problem", "still under way")
    me.stage("turn")
    assert page.inner_html("#board") == board and len(read_records(room.record_file)) == 1


def test_a_server_that_hangs_is_noticed(visit, make_room):
    me, page = visit(make_room("facestamp", first_player=0), PHONE)
    me.press("#start")
    me.aim("#board [data-action]")
    held = []
    page.route("**/api/**", lambda route: held.append(route))
    me.press("#board [data-action]")
    while "does not answer" not in page.text_content("#notice"):
        me.wait(2000)
        assert len(held) < 5
    me.sees("#message", "One moment")
    page.unroute("**/api/**")
    me.stage("turn")
    expect(page.locator("#notice")).to_be_hidden()


def test_keys_work_from_every_control_and_an_arrow_does_not_pause(visit, make_room):
    me, page = visit(make_room("facestamp", first_player=1), pace="900")
    me.press("#start")
    me.stage("showing")
    for arrow in ("ArrowLeft", "ArrowRight"):
        page.keyboard.press(arrow)
        assert page.get_attribute("#table", "data-stage") == "showing"
    for key, stages in (("p", ["paused"]), ("n", ["paused"]), ("s", ["turn"])):
        page.focus("#pace")
        page.keyboard.press(key)
        if me.stage(*stages) == "paused":
            me.sees("#message", "to go on")
        assert page.input_value("#pace") == "900"

    page.keyboard.press("r")
    for key in ("Tab", "Tab", "Shift+Tab"):
        page.keyboard.press(key)
        expect(page.locator("#close-rules")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#rules")).to_be_hidden()

    me.press("#home")
    me.seat("random", "random")
    me.press("#start")
    me.stage("rolling")
    me.press("#slider")
    me.stage("paused")
    page.keyboard.press("s")
    me.stage("end")


def test_quick_taps_on_different_cards_all_count(visit, make_room):
    room = make_room("facestamp", first_player=0, deck=ONE_COLOUR)
    me, page = visit(room, PHONE)
    me.press("#start")
    me.press("#know-rules")
    me.wait()
    for tap in range(10):
        me.stage("turn")
        box = page.locator("#board [data-action]").nth(-(tap % 2)).bounding_box()
        me.tap((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2))
        me.stage("turn")
        me.wait(400)
    assert last_table(room).sitting.timeline.movers.count(0) == 10


def test_any_name_is_taken_and_fits(visit, make_room):
    room = make_room("facestamp")
    me, page = visit(room, (360, 600))
    me.seat("person", "person", "person", "greedy")
    names = ["Nina", "W" * 16, "Ann\u00a0\U0001f469\u200d\U0001f680"]
    for place, name in enumerate(names):
        page.fill(f"[name=name-{place}]", name)
    assert page.locator(".place b").last.text_content() == "Otto"
    me.press("#start")
    me.stage("handover")
    assert last_table(room).sitting.setup.sides == [*names[:2], names[2].replace("\u00a0", " "), "Otto"]
    spills = """[...document.querySelectorAll("#board [role=img]:has(> title):has(text)")].filter((panel) => {
        const plate = panel.querySelector("path").getBoundingClientRect();
        const name = [...panel.children].find((part) => part.matches("text"))?.getBoundingClientRect();
        return name && (name.left < plate.left || name.right > plate.right);
    }).map((panel) => panel.textContent)"""
    me.sees("#board", "WWW")
    assert page.evaluate(spills) == []


def test_turns_next_hides_no_count(visit, make_room):
    room = make_room("beffababbo", first_player=0, deck={"gift": 20, "police": 20, "courier 3": 20})
    me, page = visit(room, (360, 600))
    me.seat("person", "nobody", "nobody", "nobody")
    me.press("#start")
    me.stage("turn")
    with room.using(list(room.tables)[-1]) as table:
        while not (table.sitting.game.state.num_waiting > 1 and "turns next" in table.view(True)["svg"]):
            table.move(table.token, table.sitting.game.legal_actions()[-1])
    page.reload()
    me.sees("#board", "turns next")
    page.locator("#board g:has(> text:text-is('turns next'))").evaluate("tag => (tag.id = 'tag')")
    assert page.evaluate("hiddenTexts('#tag')") == []


def test_a_review_groups_its_moves_marks_a_better_pass_and_owns_up_to_quick_hints(visit, make_room, monkeypatch):
    monkeypatch.setattr(adviser, "SLOW_HINTS", 0)  # As on a computer that is too slow for the judge to hint.
    room = make_room("beffababbo", first_player=0, max_rounds=1, seed=SEED_OF_A_BAD_ATTACK)
    me, page = visit(room, PHONE)
    me.press("#start")
    me.press("#hint")
    me.sees("#advice", re.compile("The learned bot would play.*The review is a stronger judge"))
    play_behind_the_page(room, is_over)
    page.reload()
    result = review(me, room)
    me.sees("#costliest", re.compile("The master bot judges.*stronger judge than your quick hints"))

    groups = page.evaluate("""[...document.querySelectorAll("#costliest ol")].map((list, index) => {
        const heading = document.querySelectorAll("#costliest h3")[index];
        const rows = [...list.querySelectorAll("button")];
        const filled = [heading, ...rows].map((part) => part.querySelector(".dot").matches(".sure"));
        const losses = rows.map((row) => parseInt(row.children[2].textContent.slice(1)));
        return [heading.textContent, [...new Set(filled)], losses];
    })""")
    assert [group[:2] for group in groups] == [["Clear mistakes", [True]], ["Perhaps mistakes", [False]]]
    assert all(losses == sorted(losses, reverse=True) for _, _, losses in groups)

    costly = [next(move for move in result["moves"] if move["number"] == number) for number in result["costliest"]]
    for index, move in enumerate(costly):
        me.press(f"#costliest button >> nth={index}")
        expect(page.locator("#costliest button").nth(index)).to_have_attribute("aria-current", "true")
        assert page.locator("#board .hinted > title").first.text_content() == move["better_text"]
        assert page.locator("#board .mark").count() == 2 and page.evaluate("hiddenTexts('#board .mark')") == []
    assert last_table(room).sitting.setup.num_actions - 1 in [move["better_action"] for move in costly]


def test_the_ranking_states_its_rule_and_agrees_with_the_command(visit, make_room, finished_game, capsys):
    room = make_room("beffababbo")
    games = [finished_game("beffababbo", seed=seed, max_rounds=1) for seed in range(4)]
    games[2] = replace(games[2], bots=["random", "random"])
    games[3] = replace(games[3], actions=games[3].actions[:-1])
    for game in games:
        append_record(room.record_file, game)
    me, page = visit(room)
    me.sees("#ranking", re.compile("after 2 games with a person at the table.*ludogym ranking --people"))
    me.sees("#saved", re.compile("line 4: the record does not replay.*a record that does not replay"))
    main(["ranking", str(room.record_file), "--people", "--json"])
    (year,) = json.loads(capsys.readouterr().out)["years"]
    cells = page.locator("#ranking td").all_text_contents()
    assert list(zip(cells[::3], map(float, cells[1::3]), strict=True)) == [
        (f"{side['place']}. {side['name']}", round(side["wins"], 2)) for side in year["standings"]
    ]


def test_a_failing_bot_or_model_shows_a_notice_and_the_move_can_be_made_again(visit, make_room, own_bot):
    failures = [ServerError("status 503"), ZeroDivisionError()]

    def act(observations, masks, seeds):
        if failures:
            raise failures.pop()
        return masks.argmax(1)

    room = make_room("facestamp", bots=own_bot(act), first_player=0, deck=ONE_COLOUR)
    me, _ = visit(room, PHONE)
    me.press("#start")
    for notice in ("A bot got stuck", "A language model could not be reached"):
        me.press("#board [data-action]")
        me.sees("#problem", re.compile(f"{notice}, so nothing was played and nothing is lost"))
        me.stage("turn")
        assert last_table(room).sitting.actions == []
    me.press("#board [data-action]")
    me.sees("#log", "Remy plays")
    me.forgives("status of 50")
