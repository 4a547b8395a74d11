"""Frozen records, enums and errors. Nothing here imports the rest of heedful."""
