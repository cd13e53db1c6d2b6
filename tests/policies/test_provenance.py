"""A result says which files its bots came from."""

import hashlib
import json
import shutil
from importlib.resources import files

import pytest

import ludogym
from ludogym.policies._provenance import file_hashes, provenance

WEIGHTS = files("ludogym.policies") / "weights"


def digest(path):
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest()}


@pytest.mark.parametrize(
    ("bot", "version"), [("learned", 3), ("old=learned-v1", 1), ("master", 3), ("master:9:learned-v2", 2)]
)
def test_a_shipped_network_is_known_by_its_weights(bot, version):
    assert file_hashes(bot, "facestamp") == digest(WEIGHTS / f"facestamp-learned-v{version}.safetensors")


def test_every_form_that_names_a_file_gives_its_hash(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    policy, model, code = tmp_path / "a=b.safetensors", tmp_path / "model.zip", tmp_path / "my bot.py"
    shutil.copy(WEIGHTS / "facestamp-learned-v2.safetensors", policy)
    for path in (model, code, tmp_path / "expert"):
        path.write_text(path.name)
    for bot in (policy, str(policy), f"mine={policy}", f"master:8:{policy}"):
        assert file_hashes(bot, "facestamp") == digest(policy)
    assert file_hashes("sb3:model.zip", "facestamp") == digest(model)
    for bot in ("my bot.py", "my bot.py:Bot", "exec:python 'my bot.py' --fast"):
        assert file_hashes(bot, "facestamp") == digest(code)
    assert file_hashes("json:loads:model.zip", "facestamp") == digest(files("json") / "__init__.py") | digest(model)
    assert file_hashes("expert", "facestamp") == file_hashes("search:4", "facestamp") == {}
    assert file_hashes(object(), "facestamp") == {}


def test_a_secret_seed_is_left_out():
    setup = ludogym.make_setup("facestamp")
    bots = [{"name": "mine", "sha256": {}}]
    expected = {"version": ludogym.__version__, "options": setup.options, "bots": bots}
    assert json.loads(json.dumps(provenance(setup, None, ["random"], ["mine"]))) == expected
    assert provenance(setup, 0, ["random"], ["mine"]) == expected | {"seed": 0}
