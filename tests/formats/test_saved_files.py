"""Files as people and their programs really save them."""

import json
from datetime import UTC, date, datetime

import pytest

import heedful
from heedful import formats
from heedful.formats.decoding import text_file

NOTES = ["Zoë takes oat milk, no sugar", "The café closes at five"]
SAMPLES = {
    "notes.csv": f'id,text\n1,"{NOTES[0]}"\n2,{NOTES[1]}\n',
    "notes.json": json.dumps({"results": [{"text": text} for text in NOTES]}, ensure_ascii=False, indent=1),
    "notes.jsonl": "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in NOTES),
    "notes.md": "".join(f"- {text}\n" for text in NOTES),
    "notes.txt": "\n".join(NOTES),
}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(texts, name, encoding, line_end):
    assert texts(name, SAMPLES[name].replace("\n", line_end).encode(encoding)) == NOTES


@pytest.mark.parametrize("name", SAMPLES)
def test_the_content_tells_the_format(texts, name):
    assert texts("dump", SAMPLES[name]) == NOTES


@pytest.mark.parametrize("name", ["notes.csv", "notes.json", "notes.jsonl"])
def test_a_file_pasted_from_a_chat(texts, name):
    assert texts(name, f"```{name[6:]}\n{SAMPLES[name]}\n```\n") == NOTES


@pytest.mark.parametrize("name", SAMPLES)
def test_an_empty_file_has_no_notes(texts, name):
    assert texts(name, "") == texts(name, "\n \n") == []


@pytest.mark.parametrize(
    ("text", "encoding"), [("Зоя пьёт чай", "cp1251"), ("来週は大阪へ行く。会議は3時からです。", "shift-jis")]
)
def test_an_encoding_that_cannot_be_told_names_its_flag(texts, text, encoding):
    with pytest.raises(heedful.InputError, match="--encoding"):
        texts("notes.txt", text.encode(encoding))
    assert texts("notes.txt", text.encode(encoding), encoding=encoding) == [text]


@pytest.mark.parametrize(("text", "encoding"), [("来週は大阪へ行く", "shift-jis"), (NOTES[0], "cp1252")])
def test_a_guessed_encoding_is_announced(tmp_path, text, encoding):
    (tmp_path / "notes.txt").write_bytes(text.encode(encoding))
    assert "pass --encoding" in str(list(formats.read(tmp_path / "notes.txt"))[1])


@pytest.mark.parametrize("ending", "£€éüñ§ßø")
def test_utf_8_with_one_odd_letter_is_not_taken_for_windows_1252(texts, ending):
    notes = [f"The password is {start}{ending}" for start in ("Tr0ub", "xK9-mq", "a!B#c7", "QZ44")]
    assert [texts("notes.txt", note)[0] for note in notes] == notes


@pytest.mark.parametrize(("plain", "encoding"), [(0, "utf-8"), (1, "utf-8"), (0, "utf-16"), (2**20, "cp1252")])
def test_a_large_files_encoding_is_found_wherever_it_shows(tmp_path, plain, encoding):
    text = "Ordinary words. " * (plain // 16) + "x" * (plain % 16) + "The café’s – “crème” €5. " * 50_000
    (tmp_path / "notes.txt").write_bytes(text.encode(encoding))
    assert text_file(tmp_path / "notes.txt", "notes.txt", None).head(len(text)) == text


def test_a_wrong_encoding_that_was_named_is_refused(texts):
    with pytest.raises(heedful.InputError, match="not ascii text"):
        texts("notes.txt", NOTES[0], encoding="ascii")


@pytest.mark.parametrize(
    "table",
    [
        "id;text\n1;{0}\n2;{1}\n",
        "id\ttext\n1\t{0}\n2\t{1}\n",
        "id|text\n1|{0}\n2|{1}\n",
        "sep=;\nid;text\n1;{0}\n2;{1}\n",
        'Notes\nExported on Monday,\n\nid,text\n1,"{0}"\n2,{1}\n',
        'id,text\n\n1,"{0}"\n,\n2,{1}\n,\n',
        ' ID , Note Text \n1, "{0}"\n2, {1} \n',
        'id,text,,\n1,"{0}",,\nid,text,,\n2,{1},,\n',
        "text\n{0}\n{1}\n",
        '1,"{0}"\n2,{1}\n',
        'Nr,Notiz\n1,"{0}"\n2,{1}\n',
    ],
)
def test_tables(texts, table):
    assert texts("notes.csv", table.format(*NOTES)) == NOTES


def test_two_columns_of_prose_name_the_flag(texts):
    table = f"Frage,Antwort\nWhen does it close,{NOTES[1]}\n"
    with pytest.raises(heedful.InputError, match="--text-field"):
        texts("notes.csv", table)
    assert texts("notes.csv", table, text_field="antwort") == texts("notes.csv", table, text_field="2") == NOTES[1:]


def test_a_data_frames_numbers_are_the_same_names(read):
    (item,) = read("notes.csv", "id,text,user_id\n7.0,Takes oat milk,12.0\n")
    assert (item.fields["id"], item.owner) == ("7", ("12",))


@pytest.mark.parametrize(
    "document",
    [
        '["{0}", "{1}"]',
        '[{{"text": "{0}",}}, {{"text": "{1}"}},]',
        '// exported on Monday\n[{{"text": "{0}"}},\n# the café\n{{"text": "{1}"}}]',
        '{{"text": "{0}"}}{{"text": "{1}"}}',
        "[{{'text': '{0}', 'metadata': None}}, {{'text': '{1}'}}]",
        '{{"version": 2, "data": {{"memories": [{{"Content": "{0}"}}, {{"Content": "{1}"}}]}}}}',
        '{{"a": {{"text": "{0}"}}, "b": {{"text": "{1}"}}}}',
        '[{{"text": "{0}", "metadata": {{"score": NaN}}}}, {{"text": "{1}"}}]',
        '{{"memories": [{{"text": "{0}"}}, {{"text": "{1}"}}], "users": [{{"id": "u1", "plan": "free"}}]}}',
    ],
)
def test_json(texts, document):
    assert texts("notes.json", document.format(*NOTES)) == NOTES


def test_mending_a_comma_leaves_the_text_alone(texts):
    assert texts("notes.jsonl", '{"text": "Write [1, 2,] or \\"{a,}\\"",}\n') == ['Write [1, 2,] or "{a,}"']


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((day, date(2031, 3, 14)) for day in ("2031-03-14", "14/03/2031", "3/14/31", "14.03.2031", "2031/03/14")),
        *((day, date(2031, 3, 14)) for day in ("14 Mar 2031", "March 14, 2031", "20310314", "47921")),
        *(
            (moment, datetime(2031, 3, 14, 8, tzinfo=UTC))
            for moment in ("2031-03-14T09:00+01:00", "1931241600", "1931241600000", "14 Mar 2031 09:00 GMT+0100")
        ),
    ],
)
def test_dates(read, written, meant):
    (item,) = read("notes.csv", f'text,created_at\nTakes oat milk,"{written}"\n')
    assert item.fields["at"] == meant


def test_a_date_that_reads_two_ways_is_never_guessed(read):
    table = "text,date\nTakes oat milk,01/02/2031\n"
    assert "--date-order" in read("notes.csv", table)[0].damage
    assert read("notes.csv", table, date_order="mdy")[0].fields["at"] == date(2031, 1, 2)
    assert read("notes.csv", table + "Cycles to work,25/02/2031\n")[0].fields["at"] == date(2031, 2, 1)


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("a.jsonl", '{"text": "One"}\n{"text": "Tw\n{"text": "Three"}\n', 2, "not JSON"),
        ("a.jsonl", '{"text": "One"}\n{"id": 7}\n{"text": "Three"}\n', 2, "--text-field"),
        ("a.csv", 'id,text\n1,One\n2,"Two\n3,Three\n', 3, "quotation mark"),
        ("a.csv", "id,text\n1,One\n2,Two, too\n3,Three\n", 3, "3 cells"),
        ("a.csv", "text,date\nOne,\nTwo,soon\nThree,\n", 3, "not a time"),
    ],
)
def test_damage_has_its_place_and_spares_its_neighbours(read, name, content, line, cause):
    before, damaged, after = read(name, content)
    assert (before.text, before.damage, after.text, after.damage) == ("One", None, "Three", None)
    assert damaged.place.line == line
    assert cause in damaged.damage


def test_a_document_that_was_cut_short(read):
    first, damaged = read("a.json", '{"results": [\n{"text": "One"},\n{"text": "Tw')
    assert (first.text, damaged.place.line) == ("One", 3)
    assert "rest of the file was not read" in damaged.damage


@pytest.mark.parametrize(
    ("content", "cure"), [(b"PK\x03\x04....", "Save it as CSV"), (b"%PDF-1.7", "PDF"), (bytes(range(256)), "binary")]
)
def test_what_is_not_text_is_named(read, content, cure):
    with pytest.raises(heedful.InputError, match=cure):
        read("notes.csv", content)


@pytest.mark.parametrize(
    ("column", "delimiter", "cells", "values"),
    [
        ("price", ",", ["3", "-12.50", "1,200.5", "n/a"], [3, -12.5, 1200.5, "n/a"]),
        ("price", ",", ["1,234", "5"], [1234, 5]),
        ("price", ";", ["1.234", "12,5", "1 000"], [1234, 12.5, 1000]),
        ("price", ";", ["1.234", "12.5"], [1.234, 12.5]),
        ("price", ";", ["1.234", "5"], ["1.234", "5"]),
        ("price", ",", ["1.25E+03", "１２", "#DIV/0!"], [1250, 12, "#DIV/0!"]),
        ("room", ",", ["12", "12b"], ["12", "12b"]),
        ("room", ",", ["12", "007"], ["12", "007"]),
        ("ref", ",", ["4111111111111111"], ["4111111111111111"]),
        ("Zip Code", ",", ["90210"], ["90210"]),
        ("user_id", ",", ["12"], ["12"]),
    ],
)
def test_a_column_is_numbers_only_if_all_of_it_is(read, column, delimiter, cells, values):
    table = f"text{delimiter}{column}\n" + "".join(f'Takes oat milk{delimiter}"{cell}"\n' for cell in cells)
    assert [one.fields["metadata"][column] for one in read("notes.csv", table)] == values


@pytest.mark.parametrize("cells", [["$5", "$12.50"], ["1.234"], ["3", "4", "about 5"]])
def test_figures_that_stay_text_get_a_notice(tmp_path, cells):
    (tmp_path / "a.csv").write_text("text;price\n" + "".join(f"Takes oat milk;{cell}\n" for cell in cells))
    assert "Column 2 stays text" in str(list(formats.read(tmp_path / "a.csv"))[1])
