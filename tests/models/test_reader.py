import shutil
import subprocess
import sys

import numpy as np
import pytest

import heedful
from heedful.models import minilm
from heedful.models.minilm.files import TOKENIZER, WEIGHTS, model_folder
from heedful.models.protocol import RuleQuestion

NOTES = ["The safe opens with 4417", "Never prop the fire door open, even in summer", "Bins go out on Monday", "ok"]


@pytest.fixture(scope="module")
def reader():
    return minilm.load()


def test_a_texts_findings_and_vector_do_not_depend_on_its_batch(reader):
    assert reader.find(NOTES) == [reader.find([note])[0] for note in NOTES]
    assert np.allclose(reader.embed(NOTES), [reader.embed([note])[0] for note in NOTES], atol=1e-5)


def test_a_rules_answer_does_not_depend_on_the_other_rules(reader):
    asked = "Wedge the fire door open for 20 minutes"
    rules = [RuleQuestion(note) for note in NOTES]
    alone = [reader.applies(asked, [rule])[0].rank for rule in rules]
    assert [answer.rank for answer in reader.applies(asked, rules * 6)] == pytest.approx(alone * 6, abs=1e-4)


def test_a_secret_far_into_a_text_is_found_where_it_stands(reader):
    text = "The yard is swept on Fridays. " * 100 + "The side gate opens with 80417."
    (found,) = [finding for finding in reader.find([text])[0] if finding.sensitive]
    assert found.start >= text.index("The side gate") and "80417" in text[found.start : found.end]


@pytest.mark.parametrize("text", ["", " \n", "\u200b", "[SEP] [CLS]", "🙂" * 300])
def test_a_text_with_no_words_is_read_without_error(reader, text):
    assert len(reader.find([text])) == len(reader.applies(text, [RuleQuestion("Never shout")])) == 1


@pytest.mark.parametrize("damaged", [TOKENIZER, WEIGHTS])
def test_a_damaged_model_file_is_named(tmp_path, damaged):
    shutil.copy(model_folder(None) / TOKENIZER, tmp_path / TOKENIZER)
    (tmp_path / WEIGHTS).write_bytes(b"cut short")
    (tmp_path / damaged).write_bytes(b"cut short")
    with pytest.raises(heedful.ModelError, match=f"{damaged} is damaged"):
        minilm.MiniLM(tmp_path).embed(["a text"])


def test_nothing_heavy_is_imported_until_a_model_is_asked():
    script = """
import sys, heedful
with heedful.open(":memory:") as store:
    store.grant()
    assert store.authorize("send_email", {"subject": "Rota"}).verdict == "allow"
print(*{"numpy", "onnxruntime", "tokenizers"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"
