"""The write gate: what a note is, and what must be withheld from it."""
