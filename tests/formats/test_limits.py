import json
import subprocess
import sys

import pytest

import heedful
from heedful import formats
from heedful.formats.options import MAX_FILE, MAX_RECORD


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", "[" * 100_000),
        ("a.json", '{"a":' * 100 + "1" + "}" * 100),
        ("a.jsonl", '{"text": "One"}\n' + '{"a":' * 100_000),
        ("a.md", ">" * 5_000 + " deep"),
    ],
    ids=range(4),
)
def test_deep_nesting_is_refused(read, name, content):
    with pytest.raises(heedful.InputError, match="limit of 64 levels"):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "start"), [("a.json", '[{"text": "'), ("a.csv", "text\n"), ("a.md", ""), ("a.txt", "")]
)
def test_an_endless_record_is_refused(read, name, start):
    with pytest.raises(heedful.InputError, match="limit of 4,000,000 characters"):
        read(name, start + "word " * (MAX_RECORD // 2))


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as sparse:
        sparse.truncate(MAX_FILE + 1)
    with pytest.raises(heedful.InputError, match="limit of 2 GiB"):
        list(formats.read(tmp_path / "huge.json"))


def test_a_note_past_the_stores_limit_is_damage(read):
    assert "200,000" in read("a.jsonl", json.dumps({"text": "word " * 50_000}))[0].damage


MEASURE = """
import re, sys
from heedful import formats
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
before = peak()
print(sum(1 for _ in formats.read(sys.argv[1])) - 1, peak() - before)
"""
LAYOUTS = {
    "a.json": ('{"results": [', '{{"text": "{}"}},', "]}"),
    "a.jsonl": ("", '{{"text": "{}"}}\n', ""),
    "a.csv": ("text\n", "{}\n", ""),
    "a.md": ("", "- {}\n", ""),
    "a.txt": ("", "{}\n", ""),
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads its peak memory from /proc")
@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.slow
def test_a_hundred_thousand_notes_never_sit_in_memory(tmp_path, name):
    opening, record, closing = LAYOUTS[name]
    file = tmp_path / name
    with file.open("w") as stream:
        stream.writelines([opening, *(record.format(f"Shelf {n} holds {'x' * 800}") for n in range(100_000)), closing])
    ran = subprocess.run([sys.executable, "-c", MEASURE, file], capture_output=True, text=True, check=True)
    notes, grown = map(int, ran.stdout.split())
    size = file.stat().st_size
    file.unlink()
    assert notes == 100_000
    assert grown < size * 0.6
