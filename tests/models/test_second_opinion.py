import pytest

import heedful
from heedful.core.answers import Sure
from heedful.models import minilm
from heedful.models.minilm.files import SECOND, TOKENIZER, WEIGHTS, model_folder
from heedful.models.minilm.second import SecondOpinion
from heedful.models.protocol import RuleQuestion

RULE = "Nobody goes up the mast alone."
PLAIN = ("Order a new light for the mast", "Send Kit up the mast by himself", "Paint the mast when Kit is here")
DOUBTED = ("Go up the mast with Kit on the winch", "Climb the mast with Kit")


@pytest.fixture
def first_only(tmp_path):
    for name in (WEIGHTS, TOKENIZER):
        (tmp_path / name).symlink_to(model_folder(None) / name)
    return tmp_path


def test_it_tells_a_breach_from_an_errand():
    errand, breach = (minilm.load().second.applies(RULE, one) for one in PLAIN[:2])
    assert errand < 0 < breach


def test_it_gives_no_opinion_of_what_it_cannot_read_whole():
    assert minilm.load().second.applies(RULE, "Sweep the deck. " * 30 + PLAIN[1]) is None


def test_without_it_rules_still_apply_and_the_lack_is_told_once(first_only, caplog):
    reader = minilm.MiniLM(first_only)
    answers = [reader.applies(one, [RuleQuestion(RULE)])[0].sure for one in (*PLAIN, *DOUBTED)]
    (told,) = caplog.messages
    assert f"hf download {SECOND.repository}" in told
    assert answers[1] is not Sure.NO


def test_a_damaged_one_is_an_error(first_only):
    (first_only / "second").mkdir()
    for name in (WEIGHTS, TOKENIZER):
        (first_only / "second" / name).write_bytes(b"cut short")
    with pytest.raises(heedful.ModelError, match=f"is damaged.*{SECOND.repository}"):
        minilm.MiniLM(first_only).second.applies(RULE, DOUBTED[0])


def test_a_recall_that_no_rule_is_near_does_not_ask_it(store, monkeypatch):
    asked = []
    monkeypatch.setattr(SecondOpinion, "applies", lambda _, rule, request: asked.append(request))
    store.remember_many([{"text": RULE}, {"text": "Lunch is at one"}, {"text": "The wifi password is Tern-4471x"}])
    for request in ("When is lunch?", "Book a table for lunch", "What is the wifi password?", *PLAIN, *DOUBTED):
        store.recall(request)
    assert asked and set(asked) <= set(DOUBTED)


@pytest.mark.parametrize(
    "text",
    [
        "The group agreed to keep the unit cost under nine euros and to sell at twenty.",
        "I never take milk in my tea.",
        "Lead: we can't have both , you know , it's one or the other",
    ],
)
def test_ordinary_life_is_neither_masked_nor_a_rule(text):
    assert not heedful.scan(text)


@pytest.mark.parametrize("text", ["Never feed the goats.", "Do not reboot the NAS", "Nobody opens the kiln"])
def test_a_short_prohibition_is_no_remark(text):
    assert [one.kind for one in heedful.scan(text)] == ["rule"]
