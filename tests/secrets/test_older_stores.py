"""`released.db` was written by the first detectors, which withheld whole lines, each in its own note only."""

import shutil
from pathlib import Path

import pytest

import heedful

VALUES = {"env": "Tr0ub4dor-77", "json": "Gl4ss-Heron-52", "field": "Wren-4-Marram", "marked": "quillwort"}


@pytest.fixture
def old(tmp_path, url):
    with heedful.open(shutil.copy(Path(__file__).parent / "fixtures/released.db", tmp_path / "old.db")) as kept:
        kept.copy(url)
    with heedful.open(url) as store:
        yield store


def test_a_rescan_gives_exact_handles_everywhere_and_the_old_ones_still_work(old):
    before = {handle: old.reveal(handle) for note in old.list() for handle in note.handles}
    assert "DB_PASSWORD=Tr0ub4dor-77" in before.values()
    assert {"env", "url", "child"} <= {note.id for note in old.rescan().changed}

    handle = {id: old.gate().mask(value) for id, value in VALUES.items()}
    assert {id: old.reveal(one) for id, one in handle.items()} == VALUES
    assert old.get("env").text == old.get("twin").text == f"DB_PASSWORD={handle['env']}"
    assert old.gate().mask("DB_PASSWORD=Tr0ub4dor-77") == old.get("env").text
    assert old.get("echo").metadata == {"copy": handle["env"]} and handle["env"] in old.get("echo").text
    assert handle["json"] in old.get("url").text and "db.example.com" in old.get("url").text
    assert old.get("field").metadata == {"env": f"SMTP_PASSWORD={handle['field']}"}
    assert old.namespace(("default", "ana")).get("child").handles == (handle["marked"],)
    assert old.namespace("other").get("other").handles == ()
    assert not [value for value in VALUES.values() if value in str(list(old.export(nested=True)))]
    assert old.rescan().changed == () and old.check().ok

    old.relabel("env", labels={"team": "data"})
    old.grant(tool="run", satisfies=list(before))
    for one, value in before.items():
        assert old.gate().admit("run", {"with": one}).arguments == {"with": value}
