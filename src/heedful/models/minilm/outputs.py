"""What each of the reader's outputs means, shared with training."""

from heedful.core.findings import SENSITIVE_KINDS

KINDS = ("ordinary", *SENSITIVE_KINDS)
STANCES = ("plain", "unsettled", "warn", "verify_first", "block")
FIRST_RULE_STANCE = STANCES.index("warn")
RELATIONS = ("relevance", "needs_secret", "applies", "replaces")

NOTE, REQUEST = 0, 1
"""The role that a text is read in."""

WINDOW = 96
"""The most word pieces read at once."""
SUBJECT_WIDTH = 128
