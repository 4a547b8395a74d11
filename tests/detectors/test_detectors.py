"""A host's own detectors, and Presidio."""

import json
import logging
import os
import re
import subprocess
import sys
import traceback

import pytest
from hypothesis import given
from hypothesis import strategies as st

import heedful
from heedful.core.text import windows

NOTE = "The heron nests by the weir."


def birds(text):
    return [("confidential", *match.span()) for match in re.finditer("heron", text)]


def test_a_function_is_a_detector_of_text_and_metadata(url):
    with heedful.open(url, detectors=[birds]) as store:
        note = store.remember(NOTE, metadata={"bird": "heron"})
    assert "heron" not in str(note.to_dict())
    assert "detector:birds" in [finding.detector for finding in note.findings]


def test_an_object_can_find_rules():
    class Orders:
        name = "orders"

        def find(self, text):
            if text.startswith("ORDER"):
                yield heedful.Finding("rule", 0, len(text), level="block")

    with heedful.open(":memory:", detectors=Orders()) as store:
        assert store.remember(f"ORDER 7. {NOTE}").level is heedful.Action.BLOCK
        assert store.remember(f"ORDER 8. {NOTE}", source="external").status == "quarantined"


def raises(text):
    raise KeyError(text)


@pytest.mark.parametrize(
    "detector",
    [
        raises,
        lambda text: None,
        lambda text: [text],
        lambda text: [("health", 0, len(text) + 1)],
        lambda text: [("health", 2, 2)],
        lambda text: [(text, 0, 2)],
        lambda text: [heedful.Finding("health", 0.5, 2)],
        lambda text: [heedful.Finding("rule", 0, 2, level="answer")],
    ],
)
def test_a_detectors_fault_is_an_error_that_quotes_nothing(detector):
    with heedful.open(":memory:", detectors=[detector]) as store:
        with pytest.raises(heedful.ModelError, match="The detector") as caught:
            store.remember(NOTE)
        assert "heron" not in "".join(traceback.format_exception(caught.value))
        assert list(store.list()) == []


@pytest.mark.parametrize("choice", ["absent", [3], [b"x"], heedful.Presidio, [None]])
def test_what_is_no_detector_is_refused(choice):
    with pytest.raises(heedful.InputError, match="A detector is"):
        heedful.open(":memory:", detectors=choice)


@given(st.lists(st.integers(1, 900), max_size=30), st.floats(0, 1))
def test_any_short_stretch_lies_whole_in_a_window(lengths, where):
    text = " ".join("x" * length for length in lengths)
    start = int(where * len(text))
    end = min(start + 200, len(text))
    parts = list(windows(text))
    assert all(text[offset : offset + len(part)] == part for offset, part in parts)
    assert any(offset <= start and end <= offset + len(part) for offset, part in parts)


def test_without_presidio_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "presidio_analyzer", None)
    with pytest.raises(heedful.ModelError, match=r'pip install "\.\[presidio\]"'):
        heedful.open(":memory:", detectors="presidio")


@pytest.fixture(scope="module")
def presidio():
    pytest.importorskip("presidio_analyzer", reason="needs the presidio extra")
    return heedful.Presidio()


def found(detector, text):
    return {text[finding.start : finding.end]: finding.kind for finding in detector.find(text)}


def test_presidio_finds_by_checksum_and_by_cue_anywhere_in_a_long_note(presidio, caplog):
    caplog.set_level(logging.DEBUG)
    text = "Plain words. " * 700 + "Mail ada@example.org. Her passport is 912803456. Card 4111 1111 1111 1111."
    assert found(presidio, text) == {
        "ada@example.org": "personal",
        "912803456": "personal",
        "4111 1111 1111 1111": "financial",
    }
    assert found(presidio, "On Monday Ada Lovelace ordered 912803456 bolts.").keys() <= {"912803456"}
    assert "ada@example.org" not in caplog.text


def test_presidio_takes_other_entities_and_refuses_those_it_cannot_find(presidio):
    assert found(heedful.Presidio({"IP_ADDRESS": "confidential"}), "Host 192.0.2.7, ada@example.org") == {
        "192.0.2.7": "confidential"
    }
    with pytest.raises(heedful.InputError, match="cannot find PERSON"):
        heedful.Presidio({"PERSON": "personal"})


def test_presidio_finds_names_with_a_spacy_model(presidio):
    model = os.environ.get("HEEDFUL_TEST_SPACY_MODEL")
    if not model:
        pytest.skip("needs a spaCy model; source .ci/setup.d/local-models.sh")
    with heedful.open(":memory:", detectors=f"presidio:{model}") as store:
        note = store.remember("Margaret Thompson will bring the ladder.")
        assert "Thompson" not in note.text
        assert store.recall("Margaret Thompson").evidence[0].id == note.id


def test_presidio_takes_the_hosts_analyzer(presidio):
    from presidio_analyzer import AnalyzerEngine, PatternRecognizer

    analyzer = AnalyzerEngine(nlp_engine=presidio._analyzer.nlp_engine)
    analyzer.registry.add_recognizer(PatternRecognizer("BIRD", deny_list=["heron"]))
    assert found(heedful.Presidio({"BIRD": "confidential"}, analyzer=analyzer), NOTE) == {"heron": "confidential"}


WATCHED = """
import json, sys
attempts = []

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo") or (event == "subprocess.Popen" and "pip" in str(arguments)):
        attempts.append(event)
        raise OSError("This test allows no network.")

sys.addaudithook(refuse)
import heedful
from heedful.cli import main

assert main(["rescan", "--detector", "presidio", "--json"]) == 0
assert main(["rescan", "--detector", "presidio:en_core_web_absent"]) == 2
assert not attempts, attempts
"""


def test_presidio_rescans_from_the_command_line_and_downloads_nothing(presidio, path, tmp_path):
    with heedful.open(path) as store:
        store.remember("The shop's address for orders is orders@example.org", id="shop")
    environment = os.environ | {"TLDEXTRACT_CACHE": str(tmp_path / "suffixes")}
    ran = subprocess.run([sys.executable, "-c", WATCHED], capture_output=True, text=True, env=environment)
    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout)["changed"][0]["added"] == ["personal"]
    assert "heedful downloads none" in ran.stderr
    with heedful.open(path) as store:
        assert store.rescan().kept == {"detector:presidio": 1}
        assert "orders@" not in store.get("shop").text
