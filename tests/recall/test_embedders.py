import os
import subprocess
import sys
import zlib

import numpy as np
import pytest

import heedful
from heedful import EmbedderMismatchError, ModelError
from heedful.models.minilm.files import TOKENIZER, WEIGHTS, model_folder


class BagOfWords:
    def __init__(self, width, seed=0):
        self.width, self.seed, self.seen = width, seed, []

    def embed(self, texts):
        self.seen += texts
        return [sum(self._word(word) for word in text.lower().split()) for text in texts]

    def _word(self, word):
        return np.random.default_rng([self.seed, zlib.crc32(word.encode())]).normal(size=self.width)


@pytest.mark.parametrize("other", [BagOfWords(12), BagOfWords(8, seed=1), None], ids=["wider", "same width", "default"])
def test_another_embedder_is_refused_until_the_store_is_reindexed(url, other):
    with heedful.open(url, embedder=BagOfWords(8)) as store:
        store.namespace("ana").remember("The boat is called Quillwort", id="boat")
    with heedful.open(url, namespace="ana", embedder=other) as store:
        for call in (store.recall, store.remember):
            with pytest.raises(EmbedderMismatchError, match="reindex"):
                call("The dinghy is blue")
        assert store.reindex() == 1
        assert [note.id for note in store.recall("the boat").evidence] == ["boat"]


def test_another_embedder_leaves_detection_on_and_gets_masked_text_only(url, token):
    embedder = BagOfWords(32)
    with heedful.open(url, embedder=embedder) as store:
        store.remember(f"CI uses {token}")
        assert store.remember("Ines is allergic to walnuts and carries an EpiPen").handles
        store.remember("Never publish photos of the children online")
        assert store.recall("Publish the photos of the children online").action == "block"
        store.recall(f"is {token} still valid?")
        store.reindex()
    assert "CI uses [credential]" in embedder.seen
    assert not [text for text in embedder.seen if token in text or "walnuts" in text]


@pytest.mark.parametrize(
    "embed",
    [lambda texts: 1 / 0, lambda texts: [], lambda texts: [[float("nan")]] * len(texts), lambda texts: "vectors"],
)
def test_a_failing_embedder_is_an_error_and_writes_nothing(url, embed):
    with heedful.open(url, embedder=embed) as store:
        for call in (store.remember, store.recall):
            with pytest.raises(ModelError, match="embedder"):
                call("The dinghy is blue")
        assert list(store.list()) == []


def run_offline(tmp_path, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "HEEDFUL_MODEL_DIR"}
    environment |= {"HF_HUB_CACHE": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1", **variables}
    command = [sys.executable, "-m", "heedful", "add", "The dinghy is blue"]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_with_no_model_and_no_network_the_error_says_what_to_do(tmp_path):
    ran = run_offline(tmp_path)
    assert ran.returncode == 2
    assert "HEEDFUL_MODEL_DIR" in ran.stderr
    assert "Traceback" not in ran.stderr


def test_the_model_is_read_from_a_folder(tmp_path):
    for name in (WEIGHTS, TOKENIZER):
        (tmp_path / name).symlink_to(model_folder(None) / name)
    ran = run_offline(tmp_path, HEEDFUL_MODEL_DIR=str(tmp_path))
    assert (ran.returncode, ran.stderr) == (0, "")
