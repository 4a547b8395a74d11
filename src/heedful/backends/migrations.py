"""The store's format, as one ordered list of steps. A released step is never edited: a change is a new step.

In a step, {key}, {integer}, {real}, {blob} and {text} are the dialect's types; {text} must sort by code point. Times
are microseconds since 1970 in UTC, and a namespace is in its encoded form.
"""

import secrets
from collections.abc import Mapping

from heedful.backends.protocol import Transaction
from heedful.backends.tables import meta, seals
from heedful.core.errors import StoreError

_FIRST_TABLES = """
CREATE TABLE meta (name {text} PRIMARY KEY, value {text} NOT NULL);

CREATE TABLE namespaces (
    namespace {text} PRIMARY KEY, born {integer} NOT NULL, changed {integer} NOT NULL,
    rules_changed {integer} NOT NULL, spans_changed {integer} NOT NULL
);

CREATE TABLE notes (
    key {key}, ordinal {integer}, namespace {text} NOT NULL, id {text} NOT NULL, digest {text} NOT NULL,
    project {text} NOT NULL, replaced_at {integer}, body {text} NOT NULL
);
CREATE INDEX notes_by_id ON notes (namespace, id);
CREATE INDEX notes_by_digest ON notes (namespace, digest);
CREATE INDEX notes_in_order ON notes (namespace, ordinal);
CREATE INDEX notes_by_project ON notes (namespace, project);

CREATE TABLE entries (
    key {integer} PRIMARY KEY, namespace {text} NOT NULL, changed {integer} NOT NULL, ordinal {integer} NOT NULL,
    thread {integer} NOT NULL, since {integer} NOT NULL, lapses {integer} NOT NULL, replaced {integer} NOT NULL,
    is_rule {integer} NOT NULL, terms {blob} NOT NULL, vectors {blob} NOT NULL, width {integer} NOT NULL
);
CREATE INDEX entries_by_change ON entries (namespace, changed);
CREATE TABLE erased (key {integer} PRIMARY KEY, namespace {text} NOT NULL, changed {integer} NOT NULL);
CREATE INDEX erased_by_change ON erased (namespace, changed);
CREATE TABLE cues (key {integer} PRIMARY KEY, namespace {text} NOT NULL, cue {blob} NOT NULL);
CREATE INDEX cues_by_namespace ON cues (namespace);

CREATE TABLE facets (
    key {integer} NOT NULL, namespace {text} NOT NULL, name {text} NOT NULL, value {text} NOT NULL, number {real}
);
CREATE INDEX facets_by_value ON facets (namespace, name, value);
CREATE INDEX facets_by_key ON facets (key);

CREATE TABLE spans (
    handle {text} PRIMARY KEY, namespace {text} NOT NULL, note_id {text} NOT NULL, kinds {text} NOT NULL,
    is_value {integer} NOT NULL, value {text} NOT NULL
);
CREATE INDEX spans_by_note ON spans (namespace, note_id);

CREATE TABLE events (
    seq {key}, namespace {text} NOT NULL, note_id {text} NOT NULL, key {integer}, kind {text} NOT NULL,
    source {text} NOT NULL, at {integer} NOT NULL, written_at {integer} NOT NULL, by_id {text}
);
CREATE INDEX events_by_note ON events (namespace, note_id);

CREATE TABLE reconciliations (
    namespace {text} NOT NULL, id {text} NOT NULL, a {text} NOT NULL, a_home {text} NOT NULL, b {text} NOT NULL,
    b_home {text} NOT NULL, relationship {text} NOT NULL, authority {text} NOT NULL, at {integer} NOT NULL,
    resolves {integer} NOT NULL, source {text} NOT NULL, PRIMARY KEY (namespace, id)
);
CREATE INDEX reconciliations_by_a ON reconciliations (a_home, a);
CREATE INDEX reconciliations_by_b ON reconciliations (b_home, b);

CREATE TABLE imports (
    namespace {text} NOT NULL, ordinal {integer} NOT NULL, target {text} NOT NULL, path {text} NOT NULL,
    digest {text} NOT NULL, form {text} NOT NULL, removed {integer} NOT NULL, PRIMARY KEY (ordinal, target, path)
);
CREATE INDEX imports_by_digest ON imports (namespace, digest);
CREATE INDEX imports_by_path ON imports (target, path, ordinal);

CREATE TABLE trail (
    seq {key}, namespace {text} NOT NULL, at {integer} NOT NULL, event {text} NOT NULL, subject {text},
    actor {text}, outcome {text}, detail {text} NOT NULL
);
CREATE INDEX trail_by_time ON trail (namespace, at);

CREATE TABLE grants (
    seq {key}, namespace {text} NOT NULL, id {text} NOT NULL UNIQUE, used {integer} NOT NULL,
    created_at {integer} NOT NULL, expires_at {integer}, revoked_at {integer}, terms {text} NOT NULL
);
CREATE INDEX grants_by_namespace ON grants (namespace);
CREATE TABLE grant_versions (namespace {text} PRIMARY KEY, version {text} NOT NULL);
CREATE TABLE spends (
    namespace {text} NOT NULL, grant_id {text} NOT NULL, at {integer} NOT NULL, amount {text} NOT NULL
);
CREATE INDEX spends_by_grant ON spends (grant_id, at);

CREATE TABLE requests (
    seq {key}, namespace {text} NOT NULL, id {text} NOT NULL UNIQUE, fingerprint {text} NOT NULL,
    kind {text} NOT NULL, status {text} NOT NULL, created_at {integer} NOT NULL, expires_at {integer} NOT NULL,
    body {text} NOT NULL
);
CREATE INDEX requests_by_call ON requests (namespace, fingerprint);
CREATE INDEX requests_in_order ON requests (namespace, kind, status, seq);

CREATE TABLE tokens (
    seq {key}, namespace {text} NOT NULL, id {text} NOT NULL UNIQUE, digest {text} NOT NULL UNIQUE,
    name {text} NOT NULL, role {text} NOT NULL, clearance {text} NOT NULL, created_at {integer} NOT NULL,
    expires_at {integer}, revoked_at {integer}
);
"""

_TRIGGERS = """
CREATE TABLE triggers (
    seq {key}, namespace {text} NOT NULL, id {text} NOT NULL, rule_id {text} NOT NULL, kind {text} NOT NULL,
    accepted_for {text} NOT NULL, created_at {integer} NOT NULL, terms {text} NOT NULL, UNIQUE (namespace, id)
);
CREATE INDEX triggers_by_rule ON triggers (namespace, rule_id);
CREATE TABLE advice (
    namespace {text} NOT NULL, rule_id {text} NOT NULL, accepted_for {text} NOT NULL, PRIMARY KEY (namespace, rule_id)
);
INSERT INTO advice (namespace, rule_id, accepted_for)
    SELECT DISTINCT notes.namespace, notes.id, '' FROM cues JOIN notes ON notes.key = cues.key;
ALTER TABLE imports ADD COLUMN line {integer};
CREATE TABLE conversations (
    seq {key}, namespace {text} NOT NULL, id {text} NOT NULL, kind {text} NOT NULL, at {integer} NOT NULL,
    body {text} NOT NULL
);
CREATE INDEX conversations_by_id ON conversations (namespace, id, at);

CREATE TABLE spans_before AS SELECT * FROM spans;
DROP TABLE spans;
CREATE TABLE spans (
    handle {text} NOT NULL, namespace {text} NOT NULL, note_id {text} NOT NULL, kinds {text} NOT NULL,
    is_value {integer} NOT NULL, value {text} NOT NULL, hold {text} NOT NULL, source {text} NOT NULL,
    PRIMARY KEY (handle, namespace, note_id)
);
CREATE INDEX spans_by_note ON spans (namespace, note_id);
INSERT INTO spans SELECT handle, namespace, note_id, kinds, is_value, value, 'found', 'external' FROM spans_before;
DROP TABLE spans_before;

ALTER TABLE tokens ADD COLUMN nested {integer};
ALTER TABLE requests ADD COLUMN webhook {text};
ALTER TABLE requests ADD COLUMN announce_at {integer};
ALTER TABLE requests ADD COLUMN announce_tries {integer};
CREATE INDEX requests_to_announce ON requests (announce_at);

CREATE TABLE updates (
    namespace {text} NOT NULL, earlier {integer} NOT NULL, sentence {integer} NOT NULL, sentences {integer} NOT NULL,
    later {integer} NOT NULL, later_sentence {integer} NOT NULL, PRIMARY KEY (earlier, sentence, later)
);
CREATE INDEX updates_by_later ON updates (later);
CREATE TABLE unsettled (key {integer} PRIMARY KEY, namespace {text} NOT NULL);
INSERT INTO unsettled (key, namespace) SELECT key, namespace FROM notes;
CREATE TABLE pins (key {integer} PRIMARY KEY, namespace {text} NOT NULL, by_hand {integer} NOT NULL);
CREATE INDEX pins_by_namespace ON pins (namespace);
CREATE INDEX events_by_time ON events (namespace, at);

CREATE TABLE readings (
    key {integer} PRIMARY KEY, namespace {text} NOT NULL, is_rule {integer} NOT NULL, reading {blob} NOT NULL
);
CREATE INDEX readings_by_age ON readings (is_rule, key);
CREATE INDEX readings_by_namespace ON readings (namespace);

CREATE TABLE seals (
    namespace {text} NOT NULL, part {text} NOT NULL, digest {integer} NOT NULL, PRIMARY KEY (namespace, part)
);
-- A process of format 1 that still runs would miss triggers and break seals. Without these names, its calls fail.
ALTER TABLE namespaces RENAME COLUMN born TO begun;
ALTER TABLE grant_versions RENAME COLUMN version TO token;
"""

STEPS = (("first tables", _FIRST_TABLES), ("triggers", _TRIGGERS))
FORMAT = len(STEPS)

# Erasing a namespace empties these.
NAMESPACE_TABLES = (
    "namespaces",
    "notes",
    "entries",
    "erased",
    "cues",
    "facets",
    "spans",
    "events",
    "reconciliations",
    "imports",
    "trail",
    "grants",
    "grant_versions",
    "spends",
    "requests",
    "tokens",
    "triggers",
    "advice",
    "conversations",
    "updates",
    "unsettled",
    "pins",
    "readings",
    "seals",
)


def read_format(transaction: Transaction) -> int:
    found = meta.get(transaction, "format") or ""
    if not found.isdecimal():
        raise StoreError("This store has lost its format number, so it is damaged. Restore it from a backup.")
    if int(found) > FORMAT:
        raise StoreError(
            f"This store has format {found}, and this heedful reads formats up to {FORMAT}. "
            "Nothing was changed. Upgrade heedful."
        )
    return int(found)


def migrate(transaction: Transaction, found: int, types: Mapping[str, str]) -> None:
    """Bring a store from the format `found` (0 for an empty database) to the current one."""
    for _name, script in STEPS[found:]:
        for statement in script.format(**types).split(";")[:-1]:
            transaction.execute(statement)
    if found == 0:
        meta.put(transaction, "salt", secrets.token_hex(16))
    if found == 1:
        seals.renew_all(transaction)
    meta.put(transaction, "format", str(FORMAT))
