"""Labels, factories and guided search, and the names that must keep their meaning beside them."""

import copy
import pickle
import shutil
import sys
from importlib.resources import files

import pytest

import ludogym
from ludogym.policies.loading import bot_list, bot_name, imports_code, load_policies

SETUP = ludogym.make_setup("facestamp")
SOURCE = """
class Bot:
    def __init__(self, text="plain"):
        self.name = text
    def act(self, observations, masks, seeds):
        return masks.argmax(1)
made = Bot()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "lr=2.py").write_text(SOURCE)
    for module in ("mine", "sb3", "exec"):
        (tmp_path / f"{module}.py").write_text(SOURCE)
    (tmp_path / "lr=0.1").mkdir()
    for name in ("lr=0.1/policy", "policy", "mine:Bot:there"):
        shutil.copy(files("ludogym.policies") / "weights/facestamp-learned-v2.safetensors", f"{name}.safetensors")
    yield
    for module in ("mine", "sb3", "exec", "pack", "pack.py"):
        sys.modules.pop(module, None)


@pytest.mark.parametrize(
    ("spec", "called", "own_name", "imports"),
    [
        ("champ=expert", "champ", "expert", False),
        ("lr=0.1/policy.safetensors", "lr=0.1/policy.safetensors", "lr=0.1/policy.safetensors", False),
        ("fast=lr=0.1/policy.safetensors", "fast", "lr=0.1/policy.safetensors", False),
        ("mine:Bot:there.safetensors", "mine:Bot:there.safetensors", "mine:Bot:there.safetensors", False),
        ("deep=master:8:policy.safetensors", "deep", "master:8:policy.safetensors", False),
        ("sb3:Bot", "sb3:Bot", "plain", True),
        ("mine:Bot:a=C:/b.safetensors", "mine:Bot:a=C:/b.safetensors", "a=C:/b.safetensors", True),
        ("my bot=mine:Bot:7", "my bot", "7", True),
        ("mine.py", "mine.py", "plain", True),
        ("lr=2.py", "lr=2.py", "plain", True),
        ("mine.py:made", "mine.py:made", "plain", True),
        ("./mine.py:Bot:w.safetensors", "./mine.py:Bot:w.safetensors", "w.safetensors", True),
        ("mine:Bot:data.py", "mine:Bot:data.py", "data.py", True),
        ("mine:Bot:model.onnx", "mine:Bot:model.onnx", "model.onnx", True),
        ("exec:Bot", "exec:Bot", "plain", True),
    ],
)
def test_how_a_name_is_read(spec, called, own_name, imports):
    (policy,) = load_policies([spec], SETUP)
    assert (bot_name(spec, policy), policy.name, imports_code(spec)) == (called, own_name, imports)


def test_unpickling_counts_as_importing():
    assert imports_code("sb3:model.zip") and imports_code("old=sb3:C:\\runs\\MODEL.ZIP")


@pytest.mark.parametrize("name", ["exec:node bot.js", "a=exec:./bot w.safetensors", "openai-api:x", "bots/a b.PY"])
def test_a_command_a_server_and_a_python_file_count_as_importing(name):
    assert imports_code(name) and not imports_code("model.onnx")


def test_a_packages_submodule_called_py_wins_over_a_file(tmp_path):
    (tmp_path / "pack").mkdir()
    (tmp_path / "pack" / "__init__.py").touch()
    (tmp_path / "pack" / "py.py").write_text(SOURCE + "made.name = 'the module'")
    (tmp_path / "pack.py").write_text(SOURCE + "other = Bot('the file')")
    assert [bot.name for bot in load_policies(["pack.py:made", "pack.py:other"], SETUP)] == ["the module", "the file"]


FIRST = "def act(self, observations, masks, seeds): return masks.argmax(1)"
FILES = {
    "a class": f"class Bot:\n    {FIRST}",
    "a function": FIRST.replace("self, ", ""),
    "a subclass": f"class Base:\n    def act(self, *_): 1 / 0\nclass Bot(Base):\n    {FIRST}",
    "an object under two names": f"class Bot:\n    {FIRST}\none = other = Bot()",
    "an imported class beside it": f"from ludogym import Policy\nfrom mine import Bot\nclass Own:\n    {FIRST}",
    "a dataclass": f"import dataclasses\n@dataclasses.dataclass\nclass Bot:\n    depth: 'int' = 1\n    {FIRST}",
    "a script": f"class Bot:\n    {FIRST}\nif __name__ == '__main__':\n    raise SystemExit",
    "saved by Notepad": f"\ufeff# Zoé\r\nclass Bot:\r\n    {FIRST}\r\n",
}


@pytest.mark.parametrize("source", FILES.values(), ids=FILES)
def test_the_only_bot_in_a_file_plays_and_can_be_copied(source, tmp_path):
    (tmp_path / "bots").mkdir()
    (file := tmp_path / "bots" / "random.py").write_bytes(source.encode())
    bot = pickle.loads(pickle.dumps(copy.deepcopy(ludogym.load_policy(file, "facestamp"))))
    games = [ludogym.collect("facestamp", [each, "greedy"], 2).actions.tolist() for each in (file, bot, "mine:made")]
    assert games[0] == games[1] == games[2]
    assert list(file.parent.iterdir()) == [file]


def test_a_file_runs_once_for_each_content(tmp_path, capsys):
    for word in ("old", "old", "new"):
        (tmp_path / "talker.py").write_text(f"print({word!r})\n{SOURCE}")
        ludogym.load_policy("talker.py:Bot", "facestamp")
    assert capsys.readouterr().out.split() == ["old", "new"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("answer = 42", "has no bot"),
        (SOURCE + "again = Bot()", r"several bots, made, again: name one, as in FILE.py:made"),
        ("def act(:", r"SyntaxError.*line 1"),
        ("import sys; sys.exit()", "SystemExit"),
    ],
)
def test_a_file_without_exactly_one_bot_gets_its_cause(source, message, tmp_path):
    (tmp_path / "entrant.py").write_text(source)
    for _ in range(2):  # A file that failed must not be taken for loaded.
        with pytest.raises(ludogym.LudogymError, match=f"entrant.py.*{message}"):
            ludogym.load_policy("entrant.py", "facestamp")


def test_master_takes_the_users_policy_as_its_guide():
    assert ludogym.load_policy("master:8:policy.safetensors", "facestamp").guide.name == "policy.safetensors"


@pytest.mark.parametrize(
    ("bots", "message"),
    [
        (["mine:made:7"], "takes no argument"),
        (["master:8:mine:Bot"], "must be a .safetensors policy"),
        (["master:8:nowhere.safetensors"], "no such file"),
        (["search:8:policy.safetensors"], "N in search:N"),
        (["nowhere.py"], "nowhere.py.*No such file"),
        (["mine.py:Other"], "no attribute 'Other'"),
        (["exec: "], "needs a command"),
        (["exec:node 'bot.js"], "No closing quotation"),
        (["=expert"], "unknown bot"),
        (["a=b=mine:Bot"], "unknown bot"),
        ({"": "expert"}, "label must be text"),
        ({3: "expert"}, "label must be text"),
        ("expert", "must be a list"),
    ],
)
def test_a_bad_form_gets_its_cause(bots, message):
    with pytest.raises(ludogym.LudogymError, match=message):
        load_policies(bot_list(bots), SETUP)
