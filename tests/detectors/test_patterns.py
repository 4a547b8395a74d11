"""A store's own patterns and kinds."""

import pytest

import heedful

CRATE = r"QZ-[a-z]{6}"
NOTE = "Crate QZ-abcdef arrives on Tuesday."


def test_a_pattern_is_applied_by_a_store_that_was_already_open_in_any_namespace(store, url):
    with heedful.open(url, namespace="bob") as other:
        assert other.remember(NOTE).text == NOTE
        store.add_pattern("crate", CRATE, kind="crate")
        note = other.remember("Crate QZ-ghijkl is late.", metadata={"crate": "QZ-mnopqr"})
        assert "QZ-" not in str(note.to_dict())
        assert [other.reveal(handle) for handle in note.handles] == ["QZ-ghijkl", "QZ-mnopqr"]
        assert "pattern:crate" in [finding.detector for finding in note.findings]
        assert "QZ-ghijkl" in other.recall("Which crate is late?", clearance={"crate"}).context


def test_only_the_value_group_is_withheld_in_any_script(store):
    store.add_pattern("project", r"Проект (?P<value>\w+)")
    text = "Проект Сокол начнётся в мае"
    assert [text[f.start : f.end] for f in store.scan(text) if f.detector == "pattern:project"] == ["Сокол"]


def test_a_match_stays_findable_only_as_prose(store):
    store.add_pattern("open", "Zqxwvk", prose=True)
    store.add_pattern("closed", "Jhrrtpl")
    prose, value = (store.remember(f"The {name} meeting is on Monday.") for name in ("Zqxwvk", "Jhrrtpl"))
    assert store.recall("Zqxwvk").evidence[0].id == prose.id
    assert "Zqxwvk" not in store.recall("Zqxwvk").context
    assert value.id not in [note.id for note in store.recall("Jhrrtpl").evidence]


def test_a_pattern_cannot_move_a_secret_into_a_kind_that_is_cleared(store, token):
    store.add_pattern("wide", r"gh\w+", kind="harmless")
    note = store.remember(f"The deploy token is {token}")
    assert token not in store.namespace("default", clearance={"harmless"}).get(note.id).text


def test_a_match_inside_a_handle_is_no_finding(store):
    store.add_pattern("word", r"[a-z0-9]{13}")
    assert not [f for f in store.scan("See [health:k3v9q2mx7d4hb] now") if f.detector == "pattern:word"]


def test_a_match_in_a_tool_call_needs_a_check(store):
    store.add_pattern("crate", CRATE)
    store.remember(NOTE)
    store.grant(tool="post")
    assert store.authorize("post", {"body": "A crate"}).verdict == "allow"
    assert store.authorize("post", {"body": "Crate QZ-abcdef"}).verdict == "verify_first"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"regex": "(QZ"}, "not a regular expression"),
        ({"regex": "(" * 3000 + "a" + ")" * 3000}, "not a regular expression"),
        ({"regex": "a*"}, "empty text"),
        ({"regex": "(a|aa)+$"}, "too slow"),
        ({"regex": "((a{1000}){1000}){1000}"}, "too large"),
        ({"regex": "a" * 10_001}, "limit"),
        ({"regex": None}, "must be a string"),
        ({"name": CRATE}, "comes before the regex"),
        ({"kind": "Crate Id"}, "small letters"),
        ({"kind": "rule"}, "relabel"),
        ({"prose": "no"}, "true or false"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_pattern_is_refused(store, arguments, message):
    with pytest.raises(heedful.InputError, match=message):
        store.add_pattern(**{"name": "crate", "regex": CRATE, "kind": "crate"} | arguments)
    assert store.patterns() == ()
    assert all(kind.built_in for kind in store.kinds())


def test_a_pattern_that_runs_away_fails_the_write_and_can_be_removed(store):
    store.add_pattern("runaway", "start(a|aa)+$")
    text = "start" + "a" * 200 + "!"
    with pytest.raises(heedful.ModelError, match="heedful patterns remove runaway"):
        store.remember(text)
    assert list(store.list()) == []
    store.remove_pattern("runaway")
    assert store.remember(text).status == "active"


def test_a_kind_serves_relabel_and_clearance_and_stays_while_it_is_used(store, url):
    with pytest.raises(heedful.InputError, match="no sensitive kind"):
        heedful.open(url, clearance={"recipe"})
    store.add_kind("recipe", description="how a dish is made")
    assert store.add_kind("recipe").description == "how a dish is made"
    note = store.relabel(store.remember("The sauce has anchovies in it.").id, mark="recipe", span="anchovies")
    assert "anchovies" not in note.text
    with heedful.open(url, clearance={"recipe"}) as cook:
        assert "anchovies" in cook.get(note.id).text

    store.add_pattern("fish", "sardines", kind="recipe")
    with pytest.raises(heedful.RefusedError, match="Remove the pattern"):
        store.remove_kind("recipe")
    store.remove_pattern("fish")
    with pytest.raises(heedful.RefusedError, match="Release them"):
        store.remove_kind("recipe")
    store.relabel(note.id, clear="recipe")
    store.remove_kind("recipe")
    with pytest.raises(heedful.NotFoundError):
        store.remove_kind("recipe")


def test_the_trail_names_a_pattern_once_and_never_quotes_it(store):
    for _ in range(2):
        store.add_pattern("codename", "Nightjar")
    assert [entry.subject for entry in store.log(event="pattern_added")] == ["codename"]
    assert "Nightjar" not in str(store.log())


def test_the_command_line_adds_lists_applies_and_removes(cli, path):
    cli("add", NOTE, "--id", "old")
    assert "new kind crate" in cli("patterns", "add", "crate", CRATE, "--kind", "crate").out
    assert cli("patterns", "--json").json == [{"name": "crate", "regex": CRATE, "kind": "crate", "prose": False}]
    assert CRATE in cli("patterns", "list").out
    assert cli("kinds", "--json").json[-1]["name"] == "crate"
    assert "[crate]" in cli("scan", NOTE, "--store", path).out

    assert "1 would change" in cli("rescan", "--dry-run").out
    assert cli("rescan", "--namespace", "bob", "--json").json["scanned"] == 0
    assert cli("rescan", "--json").json["changed"][0]["added"] == ["crate"]
    assert "QZ-" not in cli("list").out
    assert "QZ-abcdef" in cli("list", "--clearance", "crate").out

    assert cli("patterns", "remove", "crate").status == 0
    assert "--release pattern:crate" in cli("rescan").out
    assert "-crate" in cli("rescan", "--release", "pattern:crate").out
    assert cli("kinds", "remove", "crate").status == 0
    assert cli("get", "old", "--json").json["text"] == NOTE


@pytest.mark.parametrize(
    "arguments",
    [
        "patterns add",
        "patterns add crate",
        "patterns remove absent",
        "patterns list crate",
        "patterns remove crate --kind x",
        "kinds add health",
        "kinds remove health",
        "rescan --release crate",
        "rescan --detector absent",
        "rescan --judge absent",
    ],
)
def test_a_misused_command_is_an_input_error(cli, arguments):
    cli("patterns", "add", "crate", CRATE)
    ran = cli(*arguments.split())
    assert (ran.status, ran.out) == (2, "")
    assert ran.err.startswith("heedful: ")
