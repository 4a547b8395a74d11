"""What real providers do that a plain POST does not expect, played by a scripted server."""

import json
import socket
import time

import pytest

import heedful
from heedful.models import endpoints
from heedful.models.llm import choose_judge
from heedful.recall.embedders import provider

TEXTS = [f"Crate {number}" for number in range(250)]


def vectors(body):
    found = [[int(text.split()[1]), 1] for text in body["input"]]
    return {"data": [{"index": n, "embedding": one} for n, one in enumerate(found)], "embeddings": found}


def embed(name, texts=TEXTS[:3]):
    return [int(vector[0]) for vector in provider(name)[1](texts)]


@pytest.fixture
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    return slept


@pytest.fixture
def proxy(scripted, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", scripted.url.replace("//", "//ana:p%40ss@"))
    scripted.reply = vectors
    return scripted


@pytest.mark.parametrize(("status", "wait"), [(429, "7"), (429, "0.25"), (503, "2")])
def test_a_busy_endpoint_is_asked_again_when_it_says(scripted, waits, status, wait):
    scripted.reply = lambda body: vectors(body) if len(scripted.requests) > 2 else (status, {"Retry-After": wait}, {})
    assert embed(f"openai:any@{scripted.url}") == [0, 1, 2]
    assert waits == [float(wait)] * 2


@pytest.mark.parametrize(
    ("headers", "asked", "said"), [({}, 6, "429. Its rate"), ({"Retry-After": "3600"}, 1, "3,600")]
)
def test_a_spent_quota_is_an_error_in_good_time(scripted, waits, headers, asked, said):
    scripted.reply = lambda body: (429, headers, {})
    with pytest.raises(heedful.ModelError, match=said):
        embed(f"openai:any@{scripted.url}")
    assert len(scripted.requests) == asked and sum(waits) < 20


@pytest.mark.parametrize(("limit", "status"), [(32, 413), (32, 422), (100, 400), (10, 400)])
def test_a_batch_limit_is_found_once(scripted, limit, status):
    scripted.reply = lambda body: status if len(body["input"]) > limit else vectors(body)
    function = provider(f"openai:any@{scripted.url}")[1]
    assert [vector[0] for vector in function(TEXTS)] == list(range(250))
    scripted.requests.clear()
    function(TEXTS)
    assert limit // 2 < max(len(one["body"]["input"]) for one in scripted.requests) <= limit


def test_a_refusal_of_any_batch_ends_and_quotes_nothing(scripted):
    scripted.reply = lambda body: (400, {}, {"error": body["input"]})
    with pytest.raises(heedful.ModelError, match="answered 400") as refusal:
        embed(f"openai:any@{scripted.url}?key=hunter2", TEXTS)
    assert len(scripted.requests) == 8
    assert "Crate" not in str(refusal.value) and "hunter2" not in str(refusal.value)


def test_the_first_item_may_lack_its_index(scripted):
    data = [{"index": 2, "embedding": [2, 1]}, {"embedding": [0, 1]}, {"index": 1, "embedding": [1, 1]}]
    scripted.reply = lambda body: {"data": data}
    assert embed(f"openai:any@{scripted.url}") == [0, 1, 2]


@pytest.mark.parametrize("ending", ["", "/", "/embeddings"])
def test_an_azure_url_keeps_its_query_and_gets_its_header(scripted, monkeypatch, ending):
    monkeypatch.setenv("HEEDFUL_EMBEDDER_KEY", "open-sesame")
    scripted.reply = vectors
    embed(f"openai:any@{scripted.url}/openai/deployments/small{ending}?api-version=2024-10-21")
    assert scripted.requests[0]["path"] == "/openai/deployments/small/embeddings?api-version=2024-10-21"
    assert scripted.headers["api-key"] == "open-sesame"


def test_a_model_that_refuses_a_temperature_is_asked_without_from_then_on(scripted):
    refusal = 400, {}, {"error": {"param": "temperature", "code": "unsupported_value"}}
    answer = {"choices": [{"message": {"content": json.dumps({"applies": True})}}]}
    scripted.reply = lambda body: refusal if "temperature" in body else answer
    judge = choose_judge(f"openai:any@{scripted.url}/d?api-version=1", None)
    assert judge.applies("Never swim", "Swim") and judge.applies("Never swim", "Dive")
    assert ["temperature" in one["body"] for one in scripted.requests] == [True, False, False]
    assert scripted.requests[0]["path"] == "/d/chat/completions?api-version=1"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_this_machine_is_never_reached_through_a_proxy(proxy, host):
    assert embed(f"ollama:any@{proxy.url.replace('127.0.0.1', host)}") == [0, 1, 2]
    # A request to a proxy has the whole URL in place of the path.
    assert [one["path"] for one in proxy.requests] == ["/api/embed"]


def test_another_machine_is_reached_through_the_proxy_unless_it_is_excepted(proxy, monkeypatch):
    monkeypatch.setattr(endpoints, "_is_this_machine", lambda host: False)
    embed(f"ollama:any@{proxy.url}")
    assert proxy.headers["Proxy-Authorization"] == "Basic YW5hOnBAc3M="
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    embed(f"ollama:any@{proxy.url}")
    assert [one["path"] for one in proxy.requests] == [f"{proxy.url}/api/embed", "/api/embed"]


def test_a_redirect_is_not_followed(scripted):
    scripted.reply = lambda body: (307, {"Location": f"{scripted.url}/elsewhere"}, {})
    with pytest.raises(heedful.ModelError, match="answered 307"):
        embed(f"openai:any@{scripted.url}")
    assert len(scripted.requests) == 1


def test_a_stopped_server_and_a_mangled_key_are_named(scripted, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(heedful.ModelError, match=r"refused.*running"):
            embed(f"ollama:any@http://127.0.0.1:{unheard.getsockname()[1]}")
    monkeypatch.setenv("HEEDFUL_EMBEDDER_KEY", "hunter2\n")
    with pytest.raises(heedful.ModelError, match="HEEDFUL_EMBEDDER_KEY") as refusal:
        embed(f"openai:any@{scripted.url}")
    assert "hunter2" not in str(refusal.value)
