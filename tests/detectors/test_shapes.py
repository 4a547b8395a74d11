"""What the patterns and checksums find, with no model."""

import pytest

from heedful.detectors.detection import find_shapes


def found(text):
    return {(finding.kind, text[finding.start : finding.end]) for finding in find_shapes(text)}


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("in 2031 4111 1111 1111 1111", "financial", "4111 1111 1111 1111"),
        ("Amex 3714-496353-98431, on file", "financial", "3714-496353-98431"),
        ("pay to GB82 WEST 1234 5698 7654 32 by Friday", "financial", "GB82 WEST 1234 5698 7654 32"),
        ("her SSN is 536-90-4399", "personal", "536-90-4399"),
        ("driver's licence number D4471920", "personal", "D4471920"),
        ("DB_PASSWORD=tr0ub4dor", "credential", "tr0ub4dor"),
        ("postgres://app:s3cretPw@db.example/shop", "credential", "s3cretPw"),
        ("Das Passwort: Sonne!2031", "credential", "Sonne!2031"),
    ],
)
def test_a_value_is_located_exactly(text, kind, value):
    assert found(text) == {(kind, value)}


@pytest.mark.parametrize(
    "text",
    [
        "ports 3000 5432 6379 9090",
        "ran at 1766630000000",
        "fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "order 4111 1111 1111 1112 has shipped",
        "password: <your password>",
        "token = os.environ['TOKEN']",
        "The password is changed every month",
    ],
)
def test_what_only_looks_like_a_secret_is_left(text):
    assert found(text) == set()
