"""Other stores' files in, and ours out."""

from heedful.formats.files import read

__all__ = ["read"]
