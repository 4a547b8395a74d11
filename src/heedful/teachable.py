"""The part of the facade by which an operator teaches a store what to withhold."""

from collections.abc import Callable, Iterable

from heedful.model.checks import MAX_NOTE, check_flag, check_names, check_text
from heedful.model.findings import Finding
from heedful.model.teaching import Kind, Pattern, Rescan
from heedful.services import rescanning, teaching
from heedful.services.scope import Scope


class Teachable:
    """Kinds and patterns are kept in the store, and hold in every namespace and for every process that opens it."""

    _scope: Scope

    def kinds(self) -> tuple[Kind, ...]:
        """The sensitive kinds: the built-in ones, then the store's own."""
        return tuple(teaching.kinds(self._scope.parts.backend))

    def add_kind(self, name: str, *, description: str = "") -> Kind:
        """Add a sensitive kind, for patterns, detectors, `relabel` and clearances. The judge reads the description."""
        return teaching.add_kind(self._scope, name, description)

    def remove_kind(self, name: str) -> None:
        """Remove a kind that no pattern finds and no note withholds."""
        teaching.remove_kind(self._scope, name)

    def patterns(self) -> tuple[Pattern, ...]:
        """The store's own patterns."""
        return teaching.load(self._scope.parts.backend).patterns

    def add_pattern(self, name: str, regex: str, *, kind: str = "confidential", prose: bool = False) -> Pattern:
        """Withhold each match, or its group named `value`, from now on. A name that exists is replaced.

        A new kind is added to the store. With `prose`, a match stays findable by search. `rescan` covers old notes.
        """
        return teaching.add_pattern(self._scope, Pattern(name, regex, kind, prose))

    def remove_pattern(self, name: str) -> None:
        """Stop using a pattern. What it found stays withheld until a rescan releases it."""
        teaching.remove_pattern(self._scope, name)

    def scan(self, text: str) -> tuple[Finding, ...]:
        """As `heedful.scan`, with this store's patterns and detectors too. The judge is not asked."""
        check_text(text, "The text", MAX_NOTE, allow_empty=True)
        return self._scope.parts.detection.find([text])[0] if text.strip() else ()

    def rescan(
        self,
        *,
        release: str | Iterable[str] = (),
        all_namespaces: bool = True,
        dry_run: bool = False,
        progress: Callable[[int], None] | None = None,
    ) -> Rescan:
        """Apply today's patterns, detectors and judge to old notes and their history. Handles and corrections stay.

        It only adds findings, except that the detectors named in `release` lose those that they no longer make.
        """
        return rescanning.rescan(
            self._scope,
            check_names(release, "release"),
            progress,
            everywhere=check_flag(all_namespaces, "all_namespaces"),
            dry_run=check_flag(dry_run, "dry_run"),
        )
