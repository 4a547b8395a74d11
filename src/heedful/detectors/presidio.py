"""Presidio as a detector, set up so that it downloads nothing."""

import logging
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from heedful.core.errors import InputError, ModelError
from heedful.core.findings import Finding
from heedful.core.text import windows

_KINDS = dict.fromkeys(("CREDIT_CARD", "IBAN_CODE", "US_BANK_NUMBER", "CRYPTO"), "financial") | dict.fromkeys(
    ("US_SSN", "US_ITIN", "US_PASSPORT", "US_DRIVER_LICENSE", "UK_NHS", "EMAIL_ADDRESS", "PHONE_NUMBER"), "personal"
)
# Names are prose: a note must stay findable by whom and where it is about.
_NAMES = ("PERSON", "LOCATION", "ORGANIZATION", "NRP")


class Presidio:
    """Withholds what Presidio's analyzer finds.

    `entities` maps Presidio's entity types to kinds. `model` is an installed spaCy model or its folder; with one,
    people's names are withheld too. `analyzer` is an AnalyzerEngine of your own, for other languages and recognizers.
    """

    name = "presidio"

    def __init__(
        self,
        entities: Mapping[str, str] | None = None,
        *,
        model: str | None = None,
        threshold: float = 0.4,
        analyzer: Any = None,
        language: str = "en",
    ) -> None:
        if not isinstance(threshold, int | float) or not 0 <= threshold <= 1:
            raise InputError("threshold must be a number from 0 to 1.")
        if entities is not None and not (isinstance(entities, Mapping) and entities):
            raise InputError('entities must map Presidio\'s types to kinds, as in {"IP_ADDRESS": "confidential"}.')
        if language not in (["en"] if analyzer is None else analyzer.supported_languages):
            raise InputError("The analyzer is not set up for that language. Pass one that is, as analyzer=.")
        self._analyzer = _offline_analyzer(model) if analyzer is None else analyzer
        self._threshold = threshold
        self._language = language
        self._lock = threading.Lock()

        supported = set(self._analyzer.get_supported_entities(language))
        if analyzer is None and model is None:
            supported -= set(_NAMES)
        if missing := sorted(set(entities or ()) - supported):
            raise InputError(
                f"This analyzer cannot find {missing[0]}. Names need a spaCy model, as model=. "
                f"It can find: {', '.join(sorted(supported))}."
            )
        usual = {entity: kind for entity, kind in (_KINDS | {"PERSON": "personal"}).items() if entity in supported}
        self._kinds = dict(entities or usual)
        logging.getLogger("presidio-analyzer").addFilter(_quotes_no_text)

    def find(self, text: str) -> Iterator[Finding]:
        # Some of its expressions take quadratic time, and it skips one that times out. Short texts never do.
        for offset, part in windows(text):
            with self._lock:
                results = self._analyzer.analyze(
                    part, self._language, entities=list(self._kinds), score_threshold=self._threshold
                )
            for result in results:
                entity = result.entity_type
                yield Finding(
                    self._kinds[entity], offset + result.start, offset + result.end, is_value=entity not in _NAMES
                )


def _quotes_no_text(record: logging.LogRecord) -> bool:
    """At the debug level, Presidio logs the words around each match."""
    return record.levelno > logging.DEBUG


def _offline_analyzer(model: str | None) -> Any:
    try:
        import tldextract
        from presidio_analyzer import AnalyzerEngine
        from presidio_analyzer.nlp_engine import SpacyNlpEngine
        from presidio_analyzer.predefined_recognizers import EmailRecognizer
    except ImportError:
        raise ModelError('Presidio is not installed. In heedful\'s folder, run: pip install ".[presidio]"') from None

    # Left to itself, the engine installs a spaCy model, and the email recognizer fetches the public suffix list.
    engine: Any = SpacyNlpEngine()
    engine.nlp = {"en": _pipeline(model)}
    analyzer = AnalyzerEngine(nlp_engine=engine)
    bundled_suffixes = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    for recognizer in analyzer.registry.recognizers:
        if isinstance(recognizer, EmailRecognizer):
            vars(recognizer)["validate_result"] = lambda address: bool(bundled_suffixes(address).fqdn)
    return analyzer


def _pipeline(model: str | None) -> Any:
    import spacy
    from spacy.language import Language

    if model is None:
        Language.component("heedful_lemmas", func=_words_as_lemmas)
        pipeline = spacy.blank("en")
        pipeline.add_pipe("heedful_lemmas")
        return pipeline
    try:
        return spacy.load(model)
    except (OSError, ValueError):
        raise ModelError(
            f"Cannot load the spaCy model {model}, and heedful downloads none. "
            "Install it, as with `python -m spacy download en_core_web_sm`, or name its folder."
        ) from None


def _words_as_lemmas(document: Any) -> Any:
    """Presidio looks for cues such as "passport" among the lemmas, and a blank pipeline has none."""
    for token in document:
        token.lemma_ = token.lower_
    return document
