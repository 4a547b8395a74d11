import os
import subprocess
import sys

import pytest

pytestmark = [pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"), pytest.mark.slow]

BUSY = """
import itertools, os, signal, sys, threading, time, heedful

store, done = heedful.open(sys.argv[1]), threading.Event()

def use(name):
    note = store.remember(f"Kiln {name} cools overnight", id=name)
    assert store.get(name).text == note.text and store.recall("When does the kiln cool?").evidence
    store.authorize("bash", {"command": "ls"})

def work(name):
    while not done.is_set():
        use(name)

threads = [threading.Thread(target=work, args=(name,)) for name in "ab"]
for thread in threads:
    thread.start()
# The first fork comes while the model is loading.
for number in range(6):
    time.sleep(0.05)
    if (child := os.fork()) == 0:
        signal.alarm(40)
        use(f"child-{number}")
        os._exit(0)
    print(os.waitpid(child, 0)[1])
done.set()
for thread in threads:
    thread.join()
print(len(list(store.list())), store.check().ok)
"""

OUTLIVED = """
import os, sys, heedful

store, (told, tell), (heard, answer) = heedful.open(sys.argv[1]), os.pipe(), os.pipe()
store.grant(agent="before")
if os.fork() == 0:
    store.grant(agent="child")
    os.write(tell, b".")
    os.read(heard, 1)
    store.grant(agent="after the parent closed it")
    os._exit(0)
os.read(told, 1)
store.close()
os.write(answer, b".")
os.wait()
print(len(heedful.open(sys.argv[1]).grants()))
"""


def run(script, url):
    ran = subprocess.run([sys.executable, "-c", script, url], capture_output=True, text=True, timeout=300)
    assert "Traceback" not in ran.stderr, ran.stderr
    return ran.stdout.split()


def test_a_child_works_though_other_threads_were_using_the_store_and_the_model(url):
    assert run(BUSY, url) == [*"000000", "8", "True"]


def test_a_child_loses_no_write_when_its_parent_closes_the_store(url):
    assert run(OUTLIVED, url) == ["3"]
