"""How long `heedful hook` takes to answer, from starting its process to its exit. Run: python benchmarks/hook.py

The project has a CLAUDE.md of 30 rules, and the store 1,000 more notes. Processor time is given beside the wall
clock's, since on a busy machine the latter measures the other work.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import heedful

RUNS = 11
FORMS = ("Never edit files in {}/.", "Ask before you delete anything in {}/.", "Do not commit changes to {}/ on main.")
FOLDERS = "migrations vendor dist infra billing fixtures locales schemas reports assets".split()  # noqa: SIM905
CODE = "def total(items):\n    return sum(item.price for item in items)\n" * 500
EVENTS = {
    "a read": {"tool_name": "Read", "tool_input": {"file_path": "src/cart.py"}},
    "a shell command": {"tool_name": "Bash", "tool_input": {"command": "npm test && git commit -am 'Add a cart'"}},
    "a write of 1,000 lines": {"tool_name": "Write", "tool_input": {"file_path": "vendor/cart.py", "content": CODE}},
    "an operator's command": {"tool_name": "Bash", "tool_input": {"command": "heedful approve k3v9q2mx7d4hb"}},
    "a prompt": {"prompt": "Tidy up the billing code, and tell me where the invoices for March are kept"},
}


def processor_time():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bench.db")
        Path(folder, "CLAUDE.md").write_text("".join(f"- {form.format(one)}\n" for one in FOLDERS for form in FORMS))
        with heedful.open(path) as store:
            store.remember_many(
                {"text": f"Box {n} of the {FOLDERS[n % 10]} files is on shelf {n % 37}"} for n in range(1000)
            )
        command = [sys.executable, "-P", "-m", "heedful", "hook", "--store", path, "--project", folder]
        subprocess.run([*command, "--settings"], check=True, capture_output=True)
        for name, fields in EVENTS.items():
            event = {"hook_event_name": "UserPromptSubmit" if "prompt" in fields else "PreToolUse", "cwd": folder}
            walls, processors = [], []
            for _ in range(RUNS):
                start, used = time.perf_counter(), processor_time()
                subprocess.run(command, input=json.dumps(event | fields).encode(), check=True, capture_output=True)
                walls.append(time.perf_counter() - start)
                processors.append(processor_time() - used)
            print(f"{name:<24} wall {statistics.median(walls):.2f} s   processor {statistics.median(processors):.2f} s")
    print(f"Medians of {RUNS}, on {os.cpu_count()} cores with a load of {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
