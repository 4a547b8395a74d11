import io
import json
import tracemalloc
import zipfile
from datetime import UTC, datetime

import pytest

import heedful
from heedful import formats
from heedful.core.imports import Item, Notice
from heedful.formats.chats import splitting

START = 1_700_000_000
ROOT = "00000000-0000-4000-8000-000000000000"


def node(parent, role, content, second=None, name=None, **more):
    content = {"content_type": "text", "parts": [content]} if isinstance(content, str) else content
    time = None if second is None else START + second + 0.125
    message = {"author": {"role": role, "name": name}, "create_time": time, "content": content, "recipient": "all"}
    return {"parent": parent, "message": message | more}


def chatgpt(id, nodes, last, **more):
    mapping = {"root": {"parent": None, "message": None}} | nodes
    return {"title": None, "create_time": START, "mapping": mapping, "current_node": last, "id": id} | more


def short(id, text):
    return chatgpt(id, {"a": node("root", "user", text, 1)}, "a")


HIDDEN = {"is_visually_hidden_from_conversation": True}
PICTURE = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://file-1"}
SPOKEN = {"content_type": "audio_transcription", "text": "Danke schön"}
CITED = 'Try \ue200entity\ue202["city","Leeds",0]\ue201 market. \ue200cite\ue202turn0search1\ue201'
TRIP = chatgpt(
    "trip",
    {
        "system": node("root", "system", "You are a helpful assistant"),
        "custom": node("system", "user", {"content_type": "user_editable_context", "user_profile": "A potter"}),
        "hidden": node("custom", "user", "Context for the model", metadata=HIDDEN),
        "first": node("hidden", "user", "I live in Manchester", 1),
        "dropped": node("first", "assistant", "Manchester is rainy", 2),
        "edited": node("hidden", "user", {"content_type": "multimodal_text", "parts": [PICTURE, "I live in Leeds"]}, 3),
        "thought": node("edited", "assistant", {"content_type": "thoughts", "thoughts": [{"content": "Hmm"}]}, 4),
        "call": node("thought", "assistant", {"content_type": "code", "text": "search('x')"}, 5, recipient="web"),
        "result": node("call", "tool", {"content_type": "tether_quote", "text": 'Open {daily} "8–5" \\'}, 6, "web"),
        "answer": node("result", "assistant", CITED),
        "thanks": node("answer", "user", {"content_type": "multimodal_text", "parts": [SPOKEN]}, 9),
    },
    "thanks",
    title="A day out",
)
TRIP_TURNS = [
    ("user", "I live in Leeds", 3),
    ("external", 'Open {daily} "8–5" \\', 6),
    ("agent", "Try Leeds market.", 6),
    ("user", "Danke schön", 9),
]


def message(id, parent, sender, second, *content, **more):
    blocks = [{"type": "text", "text": one} if isinstance(one, str) else one for one in content]
    at = datetime.fromtimestamp(START + second, UTC).isoformat().replace("+00:00", ".000000Z")
    said = {"uuid": id, "text": "", "content": blocks, "sender": sender, "created_at": at}
    return said | {"parent_message_uuid": parent} | more


GLAZE = {
    "uuid": "glaze",
    "name": "",
    "account": {"uuid": "someone"},
    "chat_messages": [
        message(
            "a", ROOT, "human", 1, "Which glaze?", attachments=[{"file_name": "a.txt", "extracted_content": "Ash"}]
        ),
        message("b", "a", "assistant", 2, "Tenmoku"),
        message(
            *("c", "a", "assistant", 3),
            {"type": "thinking", "thinking": "Hmm"},
            "Let me look.",
            {"type": "tool_use", "name": "web_search", "input": {"query": "glaze"}},
            {"type": "tool_result", "name": "web_search", "content": [{"type": "knowledge", "text": "Celadon"}]},
            {"type": "token_budget"},
            "Celadon suits it.",
            text="Hmm\n```\nThis block is not supported on your current device yet.\n```\n",
        ),
        message("d", "c", "Human", 4, {"type": "image"}, text="As older exports have it"),
    ],
}


def turns(items):
    return [(one.fields["source"], one.text, int(one.fields["at"].timestamp()) - START) for one in items]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, inside in files.items():
            archive.writestr(name, inside if isinstance(inside, bytes) else json.dumps(inside))
    return content.getvalue()


def test_chatgpts_shown_branch_is_a_thread_with_roles_and_times(read):
    items = read("conversations.json", json.dumps([TRIP]))
    assert turns(items) == TRIP_TURNS
    assert {one.fields["thread"] for one in items} == {"trip"}
    assert [one.fields["metadata"] for one in items] == [{"title": "A day out"}, {"tool": "web"}, {}, {}]


def test_without_a_current_node_the_newest_branch_is_taken(read):
    assert turns(read("conversations.json", json.dumps([TRIP | {"current_node": None}]))) == TRIP_TURNS


def test_claudes_blocks_and_attachments_keep_their_sources(read):
    assert turns(read("conversations.json", json.dumps([GLAZE]))) == [
        ("external", "Ash", 1),
        ("user", "Which glaze?", 1),
        ("agent", "Let me look.", 3),
        ("external", "Celadon", 3),
        ("agent", "Celadon suits it.", 3),
        ("user", "As older exports have it", 4),
    ]


@pytest.mark.parametrize("parent", [None, ROOT])
def test_claudes_messages_that_name_no_parent_are_one_branch(texts, parent):
    messages = [message(name, parent, "human", 1, name) for name in "abc"]
    assert texts("c.json", json.dumps([GLAZE | {"chat_messages": messages}])) == ["a", "b", "c"]


BOTH = [TRIP, short("kiln", "The kiln is hot")]
SAVED = {
    "Windows": b"\xef\xbb\xbf" + json.dumps(BOTH, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode(),
    "UTF-16": json.dumps(BOTH, ensure_ascii=False).encode("utf-16"),
    "lines": "\n".join(map(json.dumps, BOTH)),
    "joined": json.dumps(BOTH[:1]) + json.dumps(BOTH[1:]),
    "wrapped": json.dumps({"user": {"id": 1}, "conversations": BOTH, "more": {"a": 1}}),
    "zip": zipped({"conversations.json": BOTH, "user.json": {"id": "u"}, "shared_conversations.json": [{"id": 1}]}),
    "zipped again on a Mac": zipped(
        {
            "export/conversations-001.json": BOTH[1:],
            "export/conversations-000.json": BOTH[:1],
            "__MACOSX/export/._conversations-000.json": b"\0\5",
        }
    ),
    "zip in a zip": zipped({"User/Conversations__user-1-chatgpt-0001.zip": zipped({"conversations.json": BOTH})}),
}


@pytest.mark.parametrize("how", SAVED)
def test_an_export_reads_the_same_however_it_was_saved(read, how):
    assert turns(read("download (1)", SAVED[how])) == [*TRIP_TURNS, ("user", "The kiln is hot", 1)]


@pytest.mark.parametrize("size", [1, 2, 7])
def test_a_block_may_end_anywhere(read, monkeypatch, size):
    monkeypatch.setattr(splitting, "_BLOCK", size)
    assert turns(read("conversations.json", json.dumps([TRIP]))) == TRIP_TURNS


ODD = {
    "no mapping": json.dumps(TRIP | {"mapping": None}),
    "a circle": json.dumps(chatgpt("x", {"a": node("b", "user", "x"), "b": node("a", "user", "y")}, "a")),
    "no author": json.dumps(chatgpt("x", {"a": {"parent": "root", "message": "hello"}}, "a")),
    "broken JSON": json.dumps(TRIP).replace('"create_time":', '"create_time"', 1),
    "too deep": '{"mapping": ' + "[" * 5000 + "]" * 5000 + "}",
    "too long": json.dumps(short("x", "word " * 5000)),
    "null": "null",
}


@pytest.mark.parametrize("odd", ODD)
@pytest.mark.parametrize("place", [0, 1])
def test_one_odd_conversation_is_reported_and_the_rest_are_read(read, monkeypatch, odd, place):
    monkeypatch.setattr(splitting, "MAX_CONVERSATION", 20_000)
    parts = [json.dumps(short(name, name)) for name in ("one", "two")]
    parts.insert(place, ODD[odd])
    items = read("conversations.json", f"[{', '.join(parts)}]")
    assert [one.text for one in items if not one.damage] == ["one", "two"]
    assert [one.damage.partition(":")[0] for one in items if one.damage] == [f"Conversation {place + 1} was left out"]


def test_a_download_that_was_cut_short_gives_what_is_whole(read):
    *whole, cut = read("conversations.json", json.dumps(BOTH)[:-40])
    assert turns(whole) == TRIP_TURNS
    assert "cut short" in cut.damage


def test_a_very_long_or_garbled_turn_still_comes_in(texts):
    long = "\n".join(f"Line {number} of the log" for number in range(20_000))
    found = texts("conversations.json", json.dumps([short("a", long), short("b", "half \ud83d and \0!\0")]))
    assert ("\n".join(found[:-1]), len(found), found[-1]) == (long, 4, "half \ufffd and \ufffd!")


def test_notes_that_only_mention_a_mapping_are_no_chat(texts):
    assert texts("notes.json", json.dumps([{"text": "Ports", "mapping": {"http": {"port": 80}}}])) == ["Ports"]


def test_an_unpacked_export_gives_its_conversations_and_names_the_rest(tmp_path):
    files = {"conversations-000.json": BOTH, "user.json": {"id": "u"}, "message_feedback.json": [{"id": 1}]}
    zipfile.ZipFile(io.BytesIO(zipped(files | {"file-1-rules.md": b"- Never lock up"}))).extractall(tmp_path / "export")
    (tmp_path / "claude.zip").write_bytes(zipped({"conversations.json": [GLAZE]}))
    (tmp_path / "photos.zip").write_bytes(zipped({"a.jpg": b""}))
    found = list(formats.read(tmp_path))
    threads = {one.fields.get("thread") for one in found if isinstance(one, Item) and not one.aside}
    assert threads == {"glaze", "trip", "kiln"}
    assert ["file-1-rules.md" in one.message for one in found if isinstance(one, Notice)] == [True]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: SAVED["zip"][:-30], "cut short"),
        (lambda: SAVED["zip"][:90] + bytes(20) + SAVED["zip"][110:], "damaged"),
        (lambda: zipped({"conversations.json": b" " * (65 << 20)}), "200 times its size"),
        (lambda: zipped({"conversations.json": BOTH}, zipfile.ZIP_BZIP2), "unusual compression"),
        (lambda: zipped({"xl/workbook.xml": b""}), "Save it as CSV"),
    ],
)
def test_a_zip_that_cannot_be_read_safely_is_refused(read, content, cause):
    with pytest.raises(heedful.InputError, match=cause):
        read("export.zip", content())


def test_a_members_name_never_reaches_the_disk(texts, tmp_path):
    assert texts("export.zip", zipped({f"../..{tmp_path}/conversations.json": BOTH[1:]})) == ["The kiln is hot"]
    assert not (tmp_path / "conversations.json").exists()


def test_memory_does_not_grow_with_the_export(tmp_path):
    file = tmp_path / "conversations.json"
    file.write_text(json.dumps([short(str(number), "clay " * 20_000) for number in range(300)]))
    tracemalloc.start()
    try:
        count = sum(isinstance(one, Item) for one in formats.read(file))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (count, peak < file.stat().st_size / 3) == (300, True)


def test_importing_keeps_the_rest_and_a_later_export_adds_only_what_is_new(tmp_path, cli, path):
    (first := tmp_path / "first.zip").write_bytes(zipped({"conversations.json": [TRIP, TRIP | {"mapping": 3}]}))
    done = cli("import", first, "--json").json
    assert (done["stored"], len(done["damaged"]), list(done["files"].values())) == (4, 1, ["ChatGPT export"])
    (later := tmp_path / "later.json").write_text(json.dumps(BOTH))
    done = cli("import", later, "--json").json
    assert (done["stored"], done["updated"]) == (1, 0)
    with heedful.open(path) as store:
        note = store.recall("Where do I live?").evidence[0]
        assert (note.text, note.thread, note.source, note.at.year) == ("I live in Leeds", "trip", "user", 2023)


def test_an_audit_finds_a_secret_in_a_branch_that_was_edited_away(tmp_path, cli, token):
    nodes = {"a": node("root", "user", f"Push with {token}", 1), "b": node("root", "user", "How do I push?", 2)}
    (file := tmp_path / "export.zip").write_bytes(zipped({"conversations.json": [chatgpt("push", nodes, "b")]}))
    ran = cli("audit", file, "--json")
    assert [(one["check"], one["note"]["id"]) for one in json.loads(ran.out)["findings"]] == [("secret", "push")]
    assert token not in ran.out
