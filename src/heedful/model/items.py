"""What readers find in other stores' files, for an import or an audit to work on."""

from dataclasses import dataclass, field
from typing import Any

from heedful.model.namespaces import Namespace
from heedful.model.record import Record

EXPORT_MARK = "heedful_export"
"""Every line of an export has this key, with the version of its layout."""
EXPORT_VERSION = 1
PIPE = "-"
"""The path of what was read from a pipe."""
HEADING = "a heading"
"""The reason that sets aside what was never a record, so that an import does not count it."""
NO_TEXT = "no text"
OUTSIDE = "outside the records"


@dataclass(frozen=True, slots=True)
class Place(Record):
    file: str
    line: int | None = None
    id: str | None = None

    def __str__(self) -> str:
        return self.file + (f":{self.line}" if self.line else "") + (f" (id {self.id})" if self.id else "")


@dataclass(frozen=True, slots=True)
class Item:
    """One record of a file."""

    place: Place
    text: str = field(default="", repr=False)
    fields: dict[str, Any] = field(default_factory=dict, repr=False)
    """The other arguments of `remember`."""
    owner: Namespace = ()
    lead: int = 0
    """How much of the text's start is a heading, which its neighbours share."""
    in_document: bool = False
    """From a page of prose, which has no place for labels or times."""
    written: str = field(default="", repr=False)
    """Its lines as the file has them, where it has several, to find the line of a span by."""
    aside: str | None = None
    """Why it is no live note, as with deleted text. It is audited, but not imported."""
    damage: str | None = None
    """What is wrong with it, and the cure."""
    exported: dict[str, Any] | None = field(default=None, repr=False)
    """The whole line, if it is from heedful's own export."""


@dataclass(frozen=True, slots=True)
class Origin:
    """Stands before the items of a file, or before the files of a folder."""

    name: str
    path: str
    """Absolute. A folder's ends with a separator."""
    format: str
    ids_are_global: bool = False
    """Its ids are another store's, and mean the same in every dump. A table's may be mere row numbers."""

    @property
    def is_folder(self) -> bool:
        return self.format == "folder"


@dataclass(frozen=True, slots=True)
class Notice:
    """Something about a file that its owner should know."""

    file: str
    message: str

    def __str__(self) -> str:
        return f"{self.file}: {self.message}"


Found = Item | Origin | Notice
