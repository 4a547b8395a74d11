import subprocess
import sys

import pytest

from heedful.models.minilm import files

NAMES = ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HOME", "XDG_CACHE_HOME")


@pytest.mark.parametrize("first", range(len(NAMES)))
def test_a_cached_model_is_found_where_the_hubs_own_client_keeps_it(first, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("DISK", str(tmp_path))
    for name in NAMES:
        monkeypatch.delenv(name, raising=False)
    for name in NAMES[first:]:
        monkeypatch.setenv(name, f"$DISK/{name}")
    ask = "from huggingface_hub.constants import HF_HUB_CACHE; print(HF_HUB_CACHE, end='')"
    cache = tmp_path / subprocess.run([sys.executable, "-c", ask], capture_output=True, text=True, check=True).stdout
    folder = cache / "models--sentence-transformers--all-MiniLM-L6-v2" / "snapshots" / files.FIRST.revision
    folder.mkdir(parents=True)
    for name in (files.WEIGHTS, files.TOKENIZER):
        (folder / name).touch()
    assert (files.model_folder(None), capsys.readouterr().err) == (folder, "")
