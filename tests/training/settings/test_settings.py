"""Bad settings get one message with the cause, and leave nothing behind."""

import pytest
import torch

from ludogym import LudogymError
from ludogym.training._jobs.train import train


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--steps 0", "steps must be a whole number from 1"),
        ("--steps 1.5", "steps must be a whole number"),
        ("--steps inf", "steps must be a whole number"),
        ("--steps many", "--steps"),
        ("--minutes nan", "minutes must be a number"),
        ("--seed -1", "seed must be"),
        ("--self-play 2", "self_play must be a number from 0 to 1"),
        ("--rollout 1000 --batch-size 256", "must be a multiple of batch_size"),
        ("--hidden 0", "each of hidden"),
        ("--hidden 8 8 8 8 8 8 8 8 8", "1 to 8 widths"),
        ("--device tpu", "'auto', 'cpu', 'cuda'"),
        ("--opponents nobody", "unknown bot 'nobody'"),
        ("--opponents no_such_module:Bot", "cannot load the bot"),
        ("--init greedy", "init must be a .safetensors file"),
        ("--init absent.safetensors", "no such file"),
        ("--init learned --hidden 7", "the init policy has"),
        ("--init learned-v1 --lens 1", "lens is 1, but the init policy has 0"),
        ("--lens 3", "facestamp has no lens 3"),
        ("--players 9", "num_players"),
        ("--gifts 20", "no option 'gifts'"),
        ("--config absent.toml", "no such file"),
        ("--resume", "holds no checkpoint"),
        ("--workers 2", "add --ray"),
        ("--ray local --workers 0", "workers must be"),
        ("--ray nowhere", "HOST:PORT"),
        pytest.param("--device cuda", "no GPU", marks=pytest.mark.skipif(torch.cuda.is_available(), reason="has one")),
    ],
)
def test_a_bad_flag(refused, tmp_path, words, cause):
    assert cause in refused("facestamp", *words.split()) and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stesp = 5", "Did you mean 'steps'?"),
        ("steps = ", "run.toml"),
        ("hidden = 32", "hidden must be a list"),
        ("share_weights = 'yes'", "share_weights must be"),
        ("[game]\ncolour = 1", "no option 'colour'"),
    ],
)
def test_a_bad_file(refused, tmp_path, text, cause):
    (tmp_path / "run.toml").write_text(text)
    assert cause in refused("facestamp", "--config", "run.toml") and not (tmp_path / "runs").exists()


def test_a_misspelt_keyword(tmp_path):
    with pytest.raises(LudogymError, match="Did you mean 'learning_rate'"):
        train("facestamp", tmp_path, learningrate=0.1)
