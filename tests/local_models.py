"""Model endpoints on loopback: real llama.cpp and Ollama servers, and a scripted one for faults and exact answers."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import threading
import time
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

MODELS = {"smollm": "HuggingFaceTB/SmolLM2-135M-Instruct", "minilm": "sentence-transformers/all-MiniLM-L6-v2"}
_FILES = ["config.json", "modules.json", "1_Pooling/config.json", "model.safetensors", "*token*.json"]


def _program(variable, name):
    found = os.environ.get(variable) or shutil.which(name)
    if not found:
        pytest.skip(f"needs {name}; source .ci/setup.d/local-models.sh")
    return found


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def _serving(command, ready_url, log, **environment):
    with log.open("w") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | environment)
    try:
        deadline = time.monotonic() + 120
        while True:
            try:
                urllib.request.urlopen(ready_url, timeout=10).close()
                break
            except OSError:
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()[-2000:]
                time.sleep(0.1)
        yield
    finally:
        server.terminate()
        server.wait()


class Ollama:
    """Ollama also turns the publishers' own weights into the GGUF files that llama.cpp needs."""

    def __init__(self, url, folder):
        self.url = url
        self._folder = folder
        self._sent = set()

    def create(self, name):
        """Gives the model's GGUF file."""
        manifest = self._folder / "manifests" / "registry.ollama.ai" / "library" / name / "latest"
        if not manifest.exists():
            # Threads that spin while they wait for each other crawl on a busy machine.
            model = {"model": name, "files": self._upload(name), "parameters": {"num_thread": 1}, "stream": False}
            self._post("/api/create", json.dumps(model).encode())
        layer = next(one for one in json.loads(manifest.read_text())["layers"] if one["mediaType"].endswith(".model"))
        return self._folder / "blobs" / layer["digest"].replace(":", "-")

    def _upload(self, name):
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import snapshot_download

        source = Path(snapshot_download(MODELS[name], allow_patterns=_FILES, token=False))
        files = {}
        for path in (path for pattern in _FILES for path in source.glob(pattern)):
            content = path.read_bytes()
            files[path.relative_to(source).as_posix()] = digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
            if digest not in self._sent:
                self._sent.add(digest)
                self._post(f"/api/blobs/{digest}", content)
        return files

    def _post(self, path, body):
        urllib.request.urlopen(self.url + path, body, timeout=300).close()


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    program, home = _program("HEEDFUL_TEST_OLLAMA", "ollama"), tmp_path_factory.mktemp("ollama")
    address, models = f"127.0.0.1:{_free_port()}", home / "models"
    settings = {"HOME": str(home), "OLLAMA_HOST": address, "OLLAMA_MODELS": str(models), "OLLAMA_NO_CLOUD": "1"}
    with _serving([program, "serve"], f"http://{address}/api/version", home / "log", **settings):
        yield Ollama(f"http://{address}", models)
    shutil.rmtree(home)


@contextmanager
def _llama_cpp(ollama, name, tmp_path_factory, *options):
    program, port = _program("HEEDFUL_TEST_LLAMA_SERVER", "llama-server"), _free_port()
    command = [program, "-m", ollama.create(name), "--host", "127.0.0.1", "--port", str(port), "-t", "1", *options]
    with _serving(command, f"http://127.0.0.1:{port}/health", tmp_path_factory.mktemp("llama") / "log"):
        yield f"http://127.0.0.1:{port}/v1"


@pytest.fixture(scope="module")
def llama_chat(ollama, tmp_path_factory):
    """The URL of llama.cpp, serving SmolLM2-135M-Instruct."""
    with _llama_cpp(ollama, "smollm", tmp_path_factory, "-c", "4096", "-np", "1") as url:
        yield url


@pytest.fixture(scope="module")
def llama_embeddings(ollama, tmp_path_factory):
    """The URL of llama.cpp, serving all-MiniLM-L6-v2 to those who have the key `open-sesame`."""
    with _llama_cpp(ollama, "minilm", tmp_path_factory, "--embeddings", "--api-key", "open-sesame") as url:
        yield url


class Scripted:
    """Keeps each request, and answers with `reply(body)`: JSON, bytes, an HTTP status or (status, headers, JSON)."""

    def __init__(self, url):
        self.url = url
        self.requests = []
        self.reply = lambda body: 500


@pytest.fixture
def scripted():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            script.requests.append({"path": self.path, "key": self.headers["Authorization"], "body": body})
            script.headers = self.headers
            answer = script.reply(body)
            status, headers = answer if isinstance(answer, int) else 200, {}
            if isinstance(answer, tuple):
                status, headers, answer = answer
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        script = Scripted(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield script
        server.shutdown()
