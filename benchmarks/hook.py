"""How long `heedful hook` takes to answer, from starting its process to its exit, beside a bare Python and a peer.

Run: python benchmarks/hook.py [RULES.md] [--events FILE.json] [--peer PATH/TO/cc-safety-net]

The programs take turns on each event, so that other work on the machine weighs on all alike. Each gets a scratch home.
FILE.json holds {"events": [{"tool": ..., "input": ...}]}, with {P} for the project's folder.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FORMS = ("Never edit files in {}/.", "Ask before you delete anything in {}/.", "Do not commit changes to {}/ on main.")
FOLDERS = "migrations vendor dist infra billing fixtures locales schemas reports assets".split()  # noqa: SIM905
CODE = "def total(items):\n    return sum(item.price for item in items)\n" * 500
CALLS = [
    ("Read", {"file_path": "{P}/src/cart.py"}),
    ("Grep", {"pattern": "def total", "path": "{P}/src"}),
    ("Bash", {"command": "git status --short"}),
    ("Bash", {"command": "npm test && git commit -am 'Add a cart'"}),
    ("Edit", {"file_path": "{P}/src/cart.py", "old_string": "price", "new_string": "cost"}),
    ("Write", {"file_path": "{P}/vendor/cart.py", "content": CODE}),
] * 8
PROMPT = {"hook_event_name": "UserPromptSubmit", "prompt": "Tidy up the billing code, and say where invoices are kept"}
BARE = 'python -c "import json, sqlite3"'
SAMPLES = 11


def measure(programs, events, project):
    """Each program's times, in milliseconds."""
    times = {name: [] for name in programs}
    for event in events:
        data = json.dumps(event | {"session_id": "1", "cwd": "{P}"}).replace("{P}", project.as_posix()).encode()
        for name, (command, environment) in programs.items():
            start = time.perf_counter()
            subprocess.run(command, input=data, env=environment, cwd=project, check=True, capture_output=True)
            times[name].append(1000 * (time.perf_counter() - start))
    return times


def report(title, times):
    print(f"{title} ({len(times[BARE])} events)")
    for name, taken in times.items():
        median, ratio = statistics.median(taken), statistics.median(taken) / statistics.median(times[BARE])
        print(f"  {name:<34} median {median:5.0f} ms  {ratio:5.1f} times   slowest {max(taken):5.0f} ms")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("rules", nargs="?", type=Path, help="(default: 30 made-up rules)")
    parser.add_argument("--events", type=Path)
    parser.add_argument("--peer", default=shutil.which("cc-safety-net"))
    args = parser.parse_args()
    given = json.loads(args.events.read_text())["events"] if args.events else None
    pairs = [(one["tool"], one["input"]) for one in given] if given else CALLS
    calls = [{"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments} for tool, arguments in pairs]
    outputs = [one | {"hook_event_name": "PostToolUse", "tool_response": CODE[:4000]} for one in calls[:SAMPLES]]

    with tempfile.TemporaryDirectory() as home:
        (project := Path(home, "project")).mkdir()
        made_up = "".join(f"- {form.format(one)}\n" for one in FOLDERS for form in FORMS)
        (project / "CLAUDE.md").write_text(args.rules.read_text() if args.rules else made_up)
        models = {name: value for name, value in os.environ.items() if name.startswith(("HF_", "HEEDFUL_MODEL_DIR"))}
        cache = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
        own = {"PATH": os.environ["PATH"], "HOME": home, "XDG_RUNTIME_DIR": home}
        ours = own | models | {"XDG_CACHE_HOME": cache}
        hook = [sys.executable, "-P", "-m", "heedful", "hook"]
        subprocess.run([*hook, "--install"], env=ours, cwd=project, check=True, capture_output=True)
        settings = json.loads((project / ".claude/settings.local.json").read_text())
        installed = ["sh", "-c", settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]]

        bare = {BARE: ([sys.executable, "-c", "import json, sqlite3"], own)}
        heedful = {"heedful hook, as installed": (installed, ours)}
        peer = {"cc-safety-net": ([args.peer, "hook", "--claude-code"], own)} if args.peer else {}
        alone = {"heedful hook, with no resident": (installed, ours | {"HEEDFUL_RESIDENT": "0"})}
        report("Before a call", measure(bare | heedful | peer, calls, project))
        report("After a call", measure(bare | heedful, outputs, project))
        report("A prompt", measure(bare | heedful, [PROMPT] * SAMPLES, project))
        report("Before a call", measure(bare | alone, calls[:: len(calls) // SAMPLES + 1], project))
    print(f"On {os.cpu_count()} cores with a load of {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
