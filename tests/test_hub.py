"""The encoder's download, from a model hub on loopback that fails."""

import os
import shutil
import time

import pytest
from huggingface_hub import constants
from web_api import Answer

import kgflow
from kgflow.errors import ModelError
from kgflow.networks import minilm_files
from kgflow.networks.minilm_files import REVISION, checked_file

TOKENIZER = f"/Xenova/all-MiniLM-L6-v2/resolve/{REVISION}/tokenizer.json"
NETWORK = TOKENIZER.replace("tokenizer.json", "onnx/model.onnx")
FILE = {"X-Repo-Commit": REVISION, "ETag": '"1"'}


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
    message = failure()
    assert "tokenizer.json: the encoder is damaged" in message
    assert f"Delete {folder}," in message
    shutil.rmtree(folder)
    failure()
    assert api.calls.count(f"GET {TOKENIZER}") == 2


@pytest.fixture
def copy(tmp_path):
    """A folder with the encoder, where the hub's client would have put it."""
    folder = tmp_path / "models--Xenova--all-MiniLM-L6-v2" / "snapshots" / REVISION
    (folder / "onnx").mkdir(parents=True)
    for name in (minilm_files.TOKENIZER, minilm_files.NETWORK):
        shutil.copyfile(checked_file(name, os.environ.get("KGFLOW_ENCODER")), folder / name)
    return folder


def test_a_cached_encoder_makes_no_request(copy, api, failure):
    assert kgflow.Model.load().featurizer.encoder.name == "minilm"
    assert api.calls == []


def test_one_changed_weight_is_found_in_the_cache_and_in_a_folder(copy, failure):
    with (copy / minilm_files.NETWORK).open("r+b") as file:
        file.seek(50_000_000)
        file.write(b"\0\0\0\0")
    assert "model.onnx: the encoder is damaged" in failure()
    with pytest.raises(ModelError, match=f"SHA-256.*Copy onnx/model.onnx .* {REVISION}"):
        kgflow.Model.load(encoder=copy)


def test_another_revision_in_the_cache_is_not_used(copy, api, failure):
    copy.rename(copy.with_name("b" * 40))
    (copy.parents[1] / "refs").mkdir()
    (copy.parents[1] / "refs" / "main").write_text("b" * 40)
    api.on(f"HEAD {TOKENIZER}", Answer(status=401))
    assert "cannot be downloaded" in failure()
