import random

import pytest

from heedful.core.text import sentence_spans, sentences


@pytest.mark.parametrize(
    "parts",
    [
        ["Never use pip.", "uv is the tool!", "Is it?"],
        ["Never run `git add . && echo Done. Now`.", "Ask first."],
        ["Use ``a. B``.", "Then stop."],
        ["Edit src/app.config.ts and ../x.y only.", "Pin v1.2.3.", "`make` does the rest."],
        ["Ask a lead, e.g. Maria or Dr. Osei, i.e. Someone senior.", "Then go."],
        ["Keep logs, dumps etc. out of git.", "Keep keys, tokens etc.", "They leak."],
        ["Never run git add . in the root.", "Call Mrs. J. Okafor on ext. 204 at 9 a.m. sharp."],
        ['He said "Stop."', 'She said "Go!" and left.', "**Never push.**", "Ask."],
        ["Never read .env.", ".env.example is fine."],
        ["An odd ` tick.", "Still two."],
    ],
)
def test_a_text_is_split_at_the_ends_of_its_sentences_only(parts):
    assert sentences(" ".join(parts)) == parts


def test_line_breaks_and_full_width_stops_end_sentences():
    assert sentences(" one\r\n\r\ntwo \n三。四！") == ["one", "two", "三。", "四！"]
    assert sentences(" \n") == []


def test_every_character_but_space_lies_in_one_sentence():
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices(["a", "B", ".", "!", " ", "\n", "`", '"', "e.g.", "。", "\u00a0"], k=30))
        assert "".join("".join(text[start:end].split()) for start, end in sentence_spans(text)) == "".join(text.split())
