"""How a note is shown to a person."""

from heedful.cli.output import print_json, say
from heedful.core.findings import RULE
from heedful.core.notes import Note, Source, Status


def remarks(note: Note) -> list[str]:
    """What is out of the ordinary about a note."""
    said = [] if note.status is Status.ACTIVE else [str(note.status)]
    said += ["partly outdated"] if note.outdated and note.status is Status.ACTIVE else []
    said += ["pinned"] if note.pinned else []
    said += [f"rule: {note.level}"] if note.level else []
    said += [] if note.confirmed else ["unconfirmed"]
    said += sorted({finding.kind for finding in note.findings} - {RULE})
    return said + ([] if note.source is Source.USER else [f"from {note.source}"])


def show_note(note: Note, indent: str = "") -> None:
    text = note.text.replace("\n", f"\n{indent}    ")
    said = f"  ({', '.join(remarks(note))})" if remarks(note) else ""
    say(indent, (f"{note.id}  {note.at.date()}  ", "dim"), text, (said, "yellow"))


def report_note(note: Note, as_json: bool) -> None:
    """The result of a command that changed one note."""
    if as_json:
        print_json(note)
    else:
        show_note(note)
