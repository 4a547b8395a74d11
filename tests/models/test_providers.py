"""The embedders that are chosen by name, against the real servers and library."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import heedful
from heedful.models import minilm
from heedful.recall.embedders import choose_embedding

NOTES = {
    "boat": "The ferry to the island leaves at noon from pier four.",
    "food": "Lunch is soup and bread in the canteen.",
    "bike": "Spare inner tubes are in the grey cupboard.",
}
# It shares no word with its note, so only a working embedder can find it.
QUERY = "When can I catch a ship?"


def fill(store):
    store.remember_many({"id": id, "text": text} for id, text in NOTES.items())


@pytest.fixture(params=["llama.cpp", "ollama", "ollama's OpenAI API"])
def served(request, ollama, monkeypatch):
    """The name of a real endpoint that serves all-MiniLM-L6-v2."""
    if request.param == "llama.cpp":
        monkeypatch.setenv("HEEDFUL_EMBEDDER_KEY", "open-sesame")
        return f"openai:minilm@{request.getfixturevalue('llama_embeddings')}"
    ollama.create("minilm")
    return f"ollama:minilm@{ollama.url}" if request.param == "ollama" else f"openai:minilm@{ollama.url}/v1/"


def test_an_endpoint_gives_the_local_models_vectors_in_order(served):
    reader, texts = minilm.load(), list(NOTES.values())
    cosines = choose_embedding(served, reader).embed(texts) @ reader.embed(texts).T
    assert np.diag(cosines).min() > 0.99


def test_a_store_moves_to_an_endpoint_by_reindexing(served, path, cli):
    with heedful.open(path) as store:
        fill(store)
    refused = cli("recall", QUERY, "--embedder", served)
    assert refused.status == 2 and "heedful reindex" in refused.err

    assert cli("reindex", "--embedder", served, "--json").json == {"reindexed": 3}
    with heedful.open(path, embedder=served) as store:
        assert store.recall(QUERY).evidence[0].id == "boat"
    with heedful.open(path) as store, pytest.raises(heedful.EmbedderMismatchError):
        store.recall(QUERY)


def test_a_note_of_many_tokens_fits_the_endpoints_window(served):
    with heedful.open(":memory:", embedder=served) as store:
        texts = ["渡船中午从四号码头开往小岛" * 60, "나룻배는정오에떠난다" * 60, "1,2;" * 150]
        store.remember_many({"text": text} for text in texts)
        assert len(list(store.list())) == 3


def test_a_refused_key_names_its_setting(llama_embeddings):
    with heedful.open(":memory:", embedder=f"openai:minilm@{llama_embeddings}") as store:
        with pytest.raises(heedful.ModelError, match=r"401\. Set HEEDFUL_EMBEDDER_KEY"):
            fill(store)
        assert list(store.list()) == []


def test_a_model_that_ollama_lacks_is_an_error(ollama):
    with (
        heedful.open(":memory:", embedder=f"ollama:absent@{ollama.url}") as store,
        pytest.raises(heedful.ModelError, match=r"404\. Check the model's name"),
    ):
        fill(store)


def test_an_endpoint_gets_masked_text_and_not_openais_key(scripted, token, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-alone")
    scripted.reply = lambda body: {"data": [{"index": n, "embedding": [1, 2]} for n in range(len(body["input"]))]}
    with heedful.open(":memory:", embedder=f"openai:any@{scripted.url}") as store:
        store.add_pattern("crate", r"QZ-[a-z]{6}")
        store.remember(f"The deploy token is {token}")
        store.recall(f"Is {token} in crate QZ-abcdef?")
    sent = json.dumps(scripted.requests)
    assert "in crate" in sent
    assert not any(secret in sent for secret in (token, "QZ-abcdef", "for-openai-alone"))


@pytest.mark.parametrize("api", ["openai", "ollama"])
@pytest.mark.parametrize("reply", [500, b"<html>", {}, {"data": [], "embeddings": []}, ["x"]], ids=str)
def test_a_bad_reply_is_an_error_and_writes_nothing(scripted, api, reply):
    scripted.reply = lambda body: reply
    with heedful.open(":memory:", embedder=f"{api}:any@{scripted.url}") as store:
        with pytest.raises(heedful.ModelError):
            fill(store)
        assert list(store.list()) == []


def test_the_missing_extra_gives_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with (
        heedful.open(":memory:", embedder="sentence-transformers:any") as store,
        pytest.raises(heedful.ModelError, match=r'pip install "\.\[sentence-transformers\]"'),
    ):
        fill(store)


WITH_TORCH = """
import json, sys
import heedful
from heedful.models import minilm

path, empty_folder, query, sample = sys.argv[1:]
with heedful.open(path, embedder="sentence-transformers:sentence-transformers/all-MiniLM-L6-v2") as store:
    reindexed, best = store.reindex(), store.recall(query).evidence[0].id
    masked = store.remember("The wifi password is Blue-Heron-77").text
vectors = minilm.load().embed([sample]).tolist()
try:
    heedful.open(":memory:", embedder=f"sentence-transformers:{empty_folder}").remember("Anything")
except heedful.ModelError as error:
    print(json.dumps([reindexed, best, masked, str(error), vectors]))
"""


def test_the_sentence_transformers_extra(path, tmp_path_factory):
    python = os.environ.get("HEEDFUL_TEST_TORCH_PYTHON")
    if not python:
        pytest.skip("needs the extra in an environment of its own; source .ci/setup.d/sentence-transformers.sh")
    with heedful.open(path) as store:
        fill(store)
    sample = "Zoë's [SEP] crate, 密码 and 4,471.5 more. " * 40
    command = [python, "-c", WITH_TORCH, path, tmp_path_factory.mktemp("no-model"), QUERY, sample]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    reindexed, best, masked, error, vectors = json.loads(ran.stdout)
    assert (reindexed, best) == (3, "boat")
    assert "Heron" not in masked
    assert "Cannot load the model" in error
    # The extra brings an older tokenizers library, with which the local reader must read the same.
    assert np.allclose(vectors, minilm.load().embed([sample]), atol=1e-4)
