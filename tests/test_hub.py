"""The encoder's download, from a model hub on loopback that fails."""

import shutil
import time

import pytest
from huggingface_hub import constants
from web_api import Answer

import kgflow
from kgflow.errors import ModelError

TOKENIZER = "/Xenova/all-MiniLM-L6-v2/resolve/main/tokenizer.json"
NETWORK = TOKENIZER.replace("tokenizer.json", "onnx/model.onnx")
FILE = {"X-Repo-Commit": "a" * 40, "ETag": '"1"'}


@pytest.fixture
def failure(api, tmp_path, monkeypatch):
    """Loads the default model, and gives the error."""
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, api.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", api.url)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    monkeypatch.delenv("KGFLOW_ENCODER", raising=False)

    def load():
        with pytest.raises(ModelError) as raised:
            kgflow.Model.load()
        return str(raised.value)

    return load


@pytest.mark.parametrize(
    ("status", "message"), [(401, "refuses your token"), (429, "how often"), (503, "answers 503")]
)
def test_a_refusal_says_why(api, failure, status, message):
    api.on(f"HEAD {TOKENIZER}", Answer(status=status))
    assert message in failure()


def test_offline_mode_is_named(api, failure, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE" in failure()
    assert api.calls == []


def test_a_partial_download_is_not_kept(api, failure, tmp_path):
    api.on(f"HEAD {TOKENIZER}", Answer(b"whole", headers=FILE))
    api.on(f"GET {TOKENIZER}", Answer(b"who"))
    assert "no whole reply" in failure()
    assert not list(tmp_path.rglob("tokenizer.json"))


def test_for_a_damaged_copy_the_remedy_works(api, failure, tmp_path):
    for path in (TOKENIZER, NETWORK):
        for method in ("HEAD", "GET"):
            api.on(f"{method} {path}", Answer(b"junk", headers=FILE))
    folder = tmp_path / "models--Xenova--all-MiniLM-L6-v2"
    assert f"tokenizer.json: the encoder is damaged. Delete {folder}," in failure()
    shutil.rmtree(folder)
    failure()
    assert api.calls.count(f"GET {TOKENIZER}") == 2
