"""A script's steps. This says what it is seen to do; `shell.py` says what it could do at worst."""

from heedful.calls.parse.bash import read_bash
from heedful.calls.parse.commands import MAX_COMMAND
from heedful.calls.parse.paths import resolve
from heedful.calls.parse.steps import MAX_NESTING, Script, Setting
from heedful.calls.parse.table import Programs
from heedful.calls.parse.windows import read_windows


def read_script(text: str, *, cwd: str | None = None, shell: str = "bash", added: Programs | None = None) -> Script:
    """Gives `.steps` and `.understood`. `shell` is bash, pwsh or cmd."""
    script = Script(_read, added)
    _read(script, text, Setting(cwd and resolve(cwd)), shell)
    return script


def _read(script: Script, text: str, setting: Setting, shell: str) -> None:
    if len(text) > MAX_COMMAND or setting.depth > MAX_NESTING:
        script.understood = False
    elif shell in ("pwsh", "invoke-expression", "cmd"):
        read_windows(script, text, setting, powershell=shell != "cmd")
    else:
        read_bash(script, text, setting)
