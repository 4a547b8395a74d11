"""Triggers that follow from a rule's own words and its place in its file, with no model. English only."""

from heedful.rules.derive.derivation import Derivation, DerivedTrigger
from heedful.rules.derive.files import in_scope
from heedful.rules.derive.reading import derive, may_derive

__all__ = ["Derivation", "DerivedTrigger", "derive", "in_scope", "may_derive"]
