"""The command line: thin shells over the facade. Only the command that runs is imported."""

from heedful.cli.shell import main

__all__ = ["main"]
