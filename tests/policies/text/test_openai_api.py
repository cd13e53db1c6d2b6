"""`openai-api:MODEL` through the real `openai` package, against the mock server of conftest.py."""

import json
import logging
import pickle
import re
import signal
import subprocess
import sys
import threading
import traceback
from pathlib import Path

import pytest

import ludogym
from ludogym.arena import BotFault, Stopped
from ludogym.cli import main
from ludogym.policies._adapters import openai_api

pytestmark = pytest.mark.slow  # Importing the package takes a second.
BOT = "openai-api:org/tiny:1b"


def match(settings="", games=2, **keywords):
    return ludogym.match("facestamp", [BOT + settings, "random"], games=games, max_turns=6, **keywords)


@pytest.fixture
def command(capsys):
    """Runs a command line, and returns its exit status, standard output and standard error."""

    def run(line):
        try:
            main(line.split())
        except SystemExit as exit:
            return exit.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


def test_a_match_sends_the_settings_and_counts_calls_and_tokens(server):
    result = match(", temperature=0.5, Max-Tokens=20, concurrency=2")
    calls = len(server.requests)
    assert server.requests[0] | {"messages": 0} == {
        "model": "org/tiny:1b",
        "temperature": 0.5,
        "max_tokens": 20,
        "messages": 0,
    }
    assert server.authorizations == {f"Bearer {server.key}"}
    assert result.bots[0].usage == {"calls": calls, "prompt_tokens": 100 * calls, "completion_tokens": 3 * calls}
    assert str(result).split()[-3:] == [str(calls), str(100 * calls), str(3 * calls)]


def test_rate_limits_and_brief_outages_are_waited_out(server):
    server.script = [(429, {"error": {"message": "slow down"}})] * 3 + [(500, b""), (503, b"<html>busy</html>")]
    score = match(on_fault="forfeit").bots[0]
    assert len(set(server.prompts[:6])) == 1 and score.usage["calls"] == len(server.requests) - 5
    assert not any(score.faults.values())


@pytest.mark.parametrize(
    ("text", "finish_reason", "reason"),
    [("", "stop", "empty"), (None, "content_filter", "empty"), ("Move: 1", "length", "cut off")],
)
def test_an_empty_or_cut_off_reply_is_asked_again_and_is_then_the_models_fault(server, text, finish_reason, reason):
    server.script = [server.completion(text, finish_reason)] * 2
    assert match(on_fault="forfeit").bots[0].faults["unreadable"] == 1
    assert reason in server.prompts[1].removeprefix(server.prompts[0])


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((429, {"error": {"message": "no credit left"}}), "429: no credit left"),
        ((500, b"<html>\n\x1b[2Joops</html>"), r"500: <html> \x1b[2Joops"),
        ((404, {"error": {"message": "no such model"}}), "404: no such model"),
        ((401, {}), "refused the key"),
        ((None, None), "connection"),
        ((200, b"<html>Welcome</html>"), "no chat completion"),
        ((200, b'{"choices": [{"mess'), "no chat completion"),
        ((200, {"choices": []}), "no chat completion"),
        ((200, [1]), "no chat completion"),
        ((200, {"error": {"message": "upstream failed"}}), "upstream failed"),
    ],
)
def test_a_servers_failure_stops_the_run_and_is_nobodys_fault(server, answer, said):
    server.usual = answer
    with pytest.raises(Stopped, match=re.escape(said)) as stop:
        match(",server_retries=0", on_fault="forfeit")
    assert not isinstance(stop.value, BotFault) and stop.value.result.games == 0 and len(server.requests) == 1


def test_a_server_that_hangs_is_timed_out(server):
    server.usual = lambda: server.closing.wait() and (None, None)
    with pytest.raises(Stopped, match="did not answer in time"):
        match(",timeout=0.1,server_retries=0")


def test_a_server_that_counts_no_tokens_gives_only_calls(server):
    server.usual = 200, {"choices": [{"message": {"content": "1"}}]}
    assert match().bots[0].usage == {"calls": len(server.requests)}


@pytest.mark.parametrize("status", [200, 400, 401])
def test_the_key_reaches_no_file_log_or_message(server, command, caplog, status):
    caplog.set_level(logging.DEBUG)
    quoted = f"{'x' * 280} {server.key}"
    server.script = [f"{quoted}\nMove: 1", server.completion(quoted) if status == 200 else (status, {"error": quoted})]
    line = f"match facestamp {BOT},transcript=log.jsonl,retries=0 random --games 2 --record games.jsonl --json"
    code, *printed = command(line)
    files = [path.read_text() for path in Path().iterdir()]
    assert code == 2 and "log.jsonl" in map(str, Path().iterdir())
    assert server.key[:12] not in "".join([*printed, *files, caplog.text])


def test_the_key_is_in_no_traceback_and_no_pickle(server):
    bot, game = ludogym.load_policy(BOT, "facestamp"), ludogym.new_game("facestamp", 1)
    ludogym.choose_action(bot, game)
    stored = pickle.dumps(bot)
    assert server.key.encode() not in stored
    server.usual = 403, {"error": {"message": server.key}}
    with pytest.raises(ludogym.LudogymError, match="403") as error:
        ludogym.choose_action(pickle.loads(stored), game)
    assert server.key not in "".join(traceback.format_exception(error.value)) and error.value.__context__ is None


@pytest.mark.parametrize(
    ("spelling", "said"),
    [
        ("", "needs a model's name"),
        ("m,concurency=2", "no setting 'concurency'"),
        ("m,concurrency=many", "concurrency must be a whole number"),
        ("m,concurrency=0", "concurrency must be a whole number from 1"),
        ("m,temperature=nan", "temperature must be a number"),
        ("m,timeout=0", "timeout must be above 0"),
        ("m,seed=1,seed=2", "one value"),
        ("m,api_key=hush-hush", "OPENAI_API_KEY"),
        ("m,hush-hush", "name=value"),
    ],
)
def test_a_wrong_spelling_is_explained(spelling, said):
    with pytest.raises(ludogym.LudogymError, match=said) as error:
        ludogym.load_policy(f"openai-api:{spelling}", "facestamp")
    assert "hush" not in str(error.value)


@pytest.mark.parametrize("key", [None, " ", "\u201csk-pasted\u201d"])
def test_a_missing_or_mistyped_key_is_named_before_any_request(server, monkeypatch, key):
    monkeypatch.delenv("OPENAI_API_KEY") if key is None else monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(ludogym.LudogymError, match="OPENAI_API_KEY") as error:
        match()
    assert server.requests == [] and "pasted" not in str(error.value)


def test_without_the_package_the_extra_is_named(monkeypatch):
    monkeypatch.setattr(openai_api, "find_spec", lambda name: None)
    with pytest.raises(ludogym.LudogymError, match=r"ludogym\[openai\]"):
        match()


RUNS = [f"match facestamp {BOT} random", f"tournament facestamp m={BOT} random greedy"]
RUNS += [f"collect facestamp {BOT} {BOT} --chat chat.jsonl"]


@pytest.mark.parametrize("line", [*RUNS, f"train facestamp --opponents {BOT}"], ids=lambda line: line.split()[0])
def test_a_command_does_not_fall_back_on_its_default_length(server, command, line):
    code, _, error = command(line)
    assert code == 2 and re.search(r"about [\d,]+ calls.*--(games|steps)", error) and server.requests == []


@pytest.mark.parametrize("line", RUNS, ids=lambda line: line.split()[0])
def test_a_command_says_first_about_how_many_calls_it_will_make(server, command, capsys, line):
    said = []
    server.script = [lambda: said.append(capsys.readouterr().err) or "1"]
    assert command(f"{line} --games 6 --max-turns 10")[0] == 0
    (estimate,) = re.findall(r"about (\d+) calls", said[0])
    assert 0.6 < int(estimate) / len(server.requests) < 1.6


def test_ctrl_c_does_not_wait_for_slow_replies_and_the_transcript_keeps_the_rest(server):
    hanging = threading.Event()
    server.script = ["Move: 1"] * 3
    server.usual = lambda: hanging.set() or (server.closing.wait() and (None, None))
    bot = f"{BOT},concurrency=2,transcript=log.jsonl"
    words = [sys.executable, "-m", "ludogym", "match", "facestamp", bot, "random", "--games", "4"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            assert hanging.wait(300)
            process.send_signal(signal.SIGINT)
            assert process.wait(100) == 130
        finally:
            process.kill()
    assert any(json.loads(line)["type"] == "call" for line in Path("log.jsonl").read_text().splitlines())
