"""Writing, reading, correcting and ending notes."""
