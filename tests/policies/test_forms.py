"""Labels, factories and guided search, and the names that must keep their meaning beside them."""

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
    for module in ("mine", "sb3"):
        (tmp_path / f"{module}.py").write_text(SOURCE)
    (tmp_path / "lr=0.1").mkdir()
    for name in ("lr=0.1/policy", "policy", "mine:Bot:there"):
        shutil.copy(files("ludogym.policies") / "weights/facestamp-learned-v2.safetensors", f"{name}.safetensors")
    yield
    for module in ("mine", "sb3"):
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
    ],
)
def test_how_a_name_is_read(spec, called, own_name, imports):
    (policy,) = load_policies([spec], SETUP)
    assert (bot_name(spec, policy), policy.name, imports_code(spec)) == (called, own_name, imports)


def test_unpickling_counts_as_importing():
    assert imports_code("sb3:model.zip") and imports_code("old=sb3:C:\\runs\\MODEL.ZIP")


def test_master_takes_the_users_policy_as_its_guide():
    assert ludogym.load_policy("master:8:policy.safetensors", "facestamp").guide.name == "policy.safetensors"


@pytest.mark.parametrize(
    ("bots", "message"),
    [
        (["mine:made:7"], "takes no argument"),
        (["master:8:mine:Bot"], "must be a .safetensors policy"),
        (["master:8:nowhere.safetensors"], "no such file"),
        (["search:8:policy.safetensors"], "N in search:N"),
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
