import base64
import http.server
import json
import queue
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from standardwebhooks import Webhook

import heedful
from heedful.calls import announce

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
TEXT = '"}], <!channel> <b>\n\u202e鍵'
PATIENCE = 30


@pytest.fixture
def receiver(monkeypatch):
    """It answers with `statuses` in turn and then 204, and only while `awake` is set."""
    for name, seconds in (("_START_SECONDS", 0), ("_LOOK_SECONDS", 0.02), ("RETRY_SECONDS", (0.02,) * 3)):
        monkeypatch.setattr(announce, name, seconds)
    state = SimpleNamespace(got=queue.Queue(), statuses=[], awake=threading.Event())

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            state.got.put((self.rfile.read(int(self.headers["content-length"])), dict(self.headers)))
            state.awake.wait(PATIENCE)
            self.send_response(state.statuses.pop(0) if state.statuses else 204)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/hook"
        state.config = {"webhook": {"url": url, "secret": SECRET, "page": "https://review.example/heedful"}}
        state.next = lambda: Webhook(SECRET).verify(*state.got.get(timeout=PATIENCE))["data"]
        state.awake.set()
        yield state
        state.awake.set()
        server.shutdown()


def test_a_new_request_is_announced_once_masked_signed_and_linked(url, receiver, token):
    told = queue.Queue()
    with heedful.open(url, config=receiver.config, on_request=told.put, clearance=["credential"]) as store:
        store.remember(f"The deploy token is {token}")
        call = ("send_email", {"body": f"{TEXT} {token}", "password": "Xk29vLq8mZ"})
        first = store.authorize(*call).request_id
        data = receiver.next()
        assert (data["id"], data["link"]) == (first, f"https://review.example/heedful/#waiting?words={first}")
        assert data["arguments"]["body"].startswith(f"{TEXT} [credential:") and "Xk29" not in str(data)
        assert told.get(timeout=PATIENCE).arguments == data["arguments"]
        store.authorize(*call)
        store.authorize("pay", dry_run=True)
        second = store.namespace("other").authorize("pay", {"memo": "long " * 9_000}).request_id
        data = receiver.next()
        assert (data["id"], data["left_out"], told.get(timeout=PATIENCE).id) == (second, ["arguments"], second)


def test_failures_are_retried_under_one_id_and_recorded(url, receiver):
    receiver.statuses += [500, 302, 204, 410]
    with heedful.open(url, config=receiver.config) as store:
        store.authorize("pay")
        assert len({receiver.got.get(timeout=PATIENCE)[1]["webhook-id"] for _ in range(3)}) == 1
        for tool in ("gone", "last"):
            store.authorize(tool)
            assert receiver.next()["tool"] == tool
        failed = [entry.detail for entry in store.log(event="webhook_failed")]
    assert [(one["cause"][-3:], bool(one["next_try"])) for one in failed] == [
        ("410", False),
        ("302", True),
        ("500", True),
    ]


def test_decisions_go_on_while_receivers_hang_or_fail(path, receiver, caplog):
    def hang_and_fail(request):
        receiver.awake.wait(PATIENCE)
        raise OSError("no pager")

    receiver.awake.clear()
    with heedful.open(path, config=receiver.config, on_request=hang_and_fail) as store:
        store.authorize("pay", {"n": 0})
        receiver.next()
        store.approve(store.authorize("pay", {"n": 1}).request_id)
        assert store.authorize("pay", {"n": 1}) and store.authorize("pay", {"n": 2}).verdict == "verify_first"
        assert "no pager" not in caplog.text
        receiver.awake.set()
        assert receiver.next()["arguments"] == {"n": 2}
    assert caplog.text.count("on_request failed") == 3


def test_only_a_server_announces_for_processes_with_no_webhook(path, receiver):
    with heedful.open(path) as plain, heedful.open(path, config=receiver.config) as store:
        for name in ("other", "acme"):
            plain.namespace((name, "u1")).authorize("pay")
        store.authorize("own")
        assert receiver.next()["tool"] == "own"
        heedful.store.announce_for_others(store, ("acme",))
        assert receiver.next()["namespace"] == ["acme", "u1"]


@pytest.mark.slow
def test_a_command_that_ends_at_once_is_still_announced_and_retried(tmp_path, receiver):
    receiver.statuses.append(503)
    lines = [f"{name} = {json.dumps(value)}" for name, value in receiver.config["webhook"].items()]
    (config := tmp_path / "heedful.toml").write_text("\n".join(["[webhook]", *lines]))
    heedful.open().close()
    command = [sys.executable, "-m", "heedful", "authorize", "pay", "--json", "--config", config]
    request_id = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["request_id"]
    assert [receiver.next()["id"] for _ in range(2)] == [request_id] * 2


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("http://127.0.0.1:1/", "is a table"),
        ({"url": "http://127.0.0.1:1/"}, "needs a secret"),
        ({"url": "http://127.0.0.1:1/", "secret": "hunter2"}, "needs a secret"),
        ({"url": "hooks", "secret": SECRET}, "https://"),
        ({"url": "http://127.0.0.1:x/", "secret": SECRET}, "https://"),
    ],
)
def test_a_wrong_setting_is_refused(table, cause):
    with pytest.raises(heedful.InputError, match=cause):
        heedful.open(":memory:", config={"webhook": table})
