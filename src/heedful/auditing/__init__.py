"""Says what is wrong with another store's files, and changes nothing."""

from heedful.auditing.running import audit

__all__ = ["audit"]
