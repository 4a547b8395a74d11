"""The real coding agents, each in a scratch home, driven by a scripted model on loopback."""

import json
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

KEY = "not-a-key"


class Model(BaseHTTPRequestHandler):
    """Makes the server's `calls`, one a turn, and then says that it is done."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_turn = bool(request.get("tools"))
        self.server.turns += [request] * is_turn
        number = len(self.server.turns)
        call = self.server.calls[number - 1] if is_turn and number <= len(self.server.calls) else None
        body = "".join(
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            for event in self.server.speak(call, f"call_{number}")
        )
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def scripted_model(speak, calls):
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.speak, server.calls, server.turns = speak, calls, []
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", server.turns
        finally:
            server.shutdown()


class RealAgent:
    def __init__(self, home, project):
        if "HEEDFUL_TEST_AGENTS" not in os.environ:
            pytest.skip("needs the real agents: source .ci/setup.d/coding-agents.sh")
        self.home, self.project = home, project
        self.program = Path(os.environ["HEEDFUL_TEST_AGENTS"], self.package, "node_modules/.bin", self.command)

    def run(self, calls, prompt="Get on with it.", **environment):
        """Gives what the model was sent on each turn."""
        with scripted_model(self.speak, calls) as (url, turns):
            arguments, own = self.prepare(url)
            path = os.pathsep.join([str(Path(shutil.which("node")).parent), os.defpath])
            self.ran = subprocess.run(
                [self.program, *arguments, prompt],
                cwd=self.project,
                env={"HOME": str(self.home), "PATH": path, "SHELL": "/bin/bash", **own, **environment},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=60,
            )
        return [json.dumps(turn) for turn in turns]

    def configure(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)


class ClaudeCode(RealAgent):
    name, package, command, rule_file = "claude-code", "claude-code", "claude", "CLAUDE.md"

    def shell(self, script):
        return "Bash", {"command": script}

    def write(self, path, text):
        return "Write", {"file_path": str(self.project / path), "content": text}

    def prepare(self, url):
        quiet = dict.fromkeys(("DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"), "1")
        allowed = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read,Write,Edit"]
        return [*allowed, "-p"], {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY, **quiet}

    def speak(self, call, id):
        usage = {"input_tokens": 1, "output_tokens": 1}
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
        if call:
            block = {"type": "tool_use", "id": id, "name": call[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        message = {"id": f"m_{id}", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]


class Codex(RealAgent):
    name, package, command, rule_file = "codex", "codex", "codex", "AGENTS.md"

    def shell(self, script):
        return "exec_command", {"cmd": script}

    def write(self, path, text):
        return self.shell(f"apply_patch <<'E'\n*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\nE")

    def prepare(self, url):
        self.configure(
            ".codex/config.toml",
            f"""
            model = "scripted"
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            features = {{ plugins = false, apps = false }}
            model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", env_key = "OPENAI_API_KEY" }}
            projects."{self.project}".trust_level = "trusted"
            """,
        )
        # A person would trust the hook in `/hooks`. The sandbox needs privileges that a container lacks.
        options = ["--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access", "--skip-git-repo-check"]
        return ["exec", *options], {"OPENAI_API_KEY": KEY}

    def speak(self, call, id):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        if call:
            item = {"type": "function_call", "call_id": id, "name": call[0], "arguments": json.dumps(call[1])}
        return [
            {"type": "response.created", "response": {"id": id}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": id}},
        ]


class Gemini(RealAgent):
    name, package, command, rule_file = "gemini", "gemini-cli", "gemini", "GEMINI.md"

    def shell(self, script):
        return "run_shell_command", {"command": script}

    def write(self, path, text):
        return "write_file", {"file_path": path, "content": text}

    def prepare(self, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "tools": {"useRipgrep": False},
        }
        self.configure(".gemini/settings.json", json.dumps(settings))
        own = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        return ["--yolo", "--model", "gemini-2.5-flash", "-p"], own | {"GEMINI_CLI_NO_RELAUNCH": "true"}

    def speak(self, call, id):
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done."}
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]
