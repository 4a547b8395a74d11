"""The zip that an export arrives in, and the folder that it unpacks to."""

import io
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from heedful.core.errors import InputError
from heedful.formats.chats.reading import app_of
from heedful.formats.decoding import text_file
from heedful.formats.options import MAX_FILE

MAGIC = b"PK\x03\x04"
_CONVERSATIONS = re.compile(r"conversations[^/]*\.json", re.IGNORECASE)
_INNER_ZIP = re.compile(r"conversations[^/]*\.zip", re.IGNORECASE)
_COMPANIONS = {"chat.html", "user.json", "users.json", "projects.json", "message_feedback.json", "export_manifest.json"}
# Chats shrink to between a third and a twentieth.
_MOST_GROWTH = 200
_ALWAYS_ALLOWED = 64 << 20
_LONGEST_LISTING = 32 << 20


def conversations_among(folder: Path, names: Sequence[str]) -> list[str]:
    """The files to read, if this is an unpacked export. Its others are settings, ratings and strangers' documents."""
    found = sorted(filter(_CONVERSATIONS.fullmatch, names)) if _COMPANIONS.intersection(names) else []
    return found if any(_is_export(folder / name) for name in found) else []


def _is_export(path: Path) -> bool:
    try:
        return path.is_file() and app_of(text_file(path, "", None)) is not None
    except (InputError, OSError):
        return False


def holds_conversations(path: Path) -> bool:
    try:
        with _opened(path, "") as archive:
            return bool(_wanted(archive))
    except (InputError, OSError):
        return False


def unpacked(path: Path, name: str) -> Iterator[tuple[Path, str]]:
    """Each file of conversations in turn, with its name. It lasts until the next is asked for."""
    room = max(_ALWAYS_ALLOWED, _MOST_GROWTH * path.stat().st_size)

    def unpack(outer: Path, outer_name: str, *, is_inner: bool) -> Iterator[tuple[Path, str]]:
        nonlocal room
        with _opened(outer, outer_name) as archive, tempfile.TemporaryDirectory() as folder:
            members = _wanted(archive, zips_too=not is_inner)
            # zipfile never gives more than the size that a member declares.
            room -= sum(member.file_size for member in members)
            _check(outer_name, members, room, may_be_empty=is_inner)
            for member in members:
                # No name from the archive reaches the disk.
                copy, inner_name = Path(folder, "conversations.json"), f"{outer_name}/{member.filename}"
                with _explaining(outer_name), archive.open(member) as packed, copy.open("wb") as target:
                    shutil.copyfileobj(packed, target)
                if _INNER_ZIP.fullmatch(_base(member)):
                    yield from unpack(copy, inner_name, is_inner=True)
                else:
                    yield copy, inner_name

    return unpack(path, name, is_inner=False)


def _check(name: str, members: Sequence[zipfile.ZipInfo], room: int, *, may_be_empty: bool) -> None:
    if not members and not may_be_empty:
        raise InputError(
            f"{name} is a spreadsheet, a document or a zip archive with no conversations.json. Save it as CSV or text, "
            "or unpack it."
        )
    if room < 0 or any(member.file_size > MAX_FILE for member in members):
        raise InputError(
            f"{name} unpacks to more than the limit of {_MOST_GROWTH} times its size, or of {MAX_FILE >> 30} GiB for "
            "one file. If you trust it, unpack it."
        )
    # Python unpacks the other methods with no bound on memory.
    if any(one.flag_bits & 1 or one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in members):
        raise InputError(f"{name} has a password, or an unusual compression. Unpack it, and pass the folder.")


def _wanted(archive: zipfile.ZipFile, *, zips_too: bool = True) -> list[zipfile.ZipInfo]:
    patterns = (_CONVERSATIONS, _INNER_ZIP) if zips_too else (_CONVERSATIONS,)
    found = (one for one in archive.infolist() if any(pattern.fullmatch(_base(one)) for pattern in patterns))
    return sorted((one for one in found if one.filename.isprintable()), key=lambda one: one.filename)


def _base(member: zipfile.ZipInfo) -> str:
    return re.split(r"[/\\]", member.filename)[-1]


class _Bounded(io.BufferedReader):
    """zipfile reads an archive's whole list of members at once."""

    def read(self, size: int | None = -1) -> bytes:
        if (size or 0) > _LONGEST_LISTING:
            raise zipfile.LargeZipFile
        return super().read(size)


@contextmanager
def _opened(path: Path, name: str) -> Iterator[zipfile.ZipFile]:
    with _Bounded(io.FileIO(path)) as stream:
        with _explaining(name):
            archive = zipfile.ZipFile(stream)
        with archive:
            yield archive


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except zipfile.LargeZipFile:
        raise InputError(f"{name} lists too many files. Unpack it, and pass the folder.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
        raise InputError(
            f"{name} is a zip archive that is damaged or cut short. Download it again. If it is a spreadsheet or a "
            "document: Save it as CSV or text."
        ) from None
