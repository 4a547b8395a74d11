import pytest

from heedful import formats
from heedful.core.imports import Item


@pytest.fixture
def read(tmp_path):
    """Saves a file, and gives its records: the live ones and the damaged ones."""

    def save_and_read(name, content, **options):
        file = tmp_path / name
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [one for one in formats.read(file, **options) if isinstance(one, Item) and not one.aside]

    return save_and_read


@pytest.fixture
def texts(read):
    def sound_texts(name, content, **options):
        items = read(name, content, **options)
        assert [one.damage for one in items if one.damage] == []
        return [one.text for one in items]

    return sound_texts
