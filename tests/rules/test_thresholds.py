from decimal import Decimal

import pytest

from heedful.rules.limits import passes_threshold

OVER = "Refunds over £100 need the manager's sign-off"


@pytest.mark.parametrize(
    ("rule", "asked", "passes"),
    [
        (OVER, "Refund £320", True),
        (OVER, "Refund £40", False),
        (OVER, "Refund £100", False),
        (OVER, "Refund £100.01", True),
        (OVER, "Refund two hundred pounds", True),
        (OVER, "Refund the booking", None),
        (OVER, "Refund 5 tickets at £30 each", None),
        ("Orders of $500 or more go past finance", "Order $500 of toner", True),
        ("Payments over €5k need two signatures", "Pay €4,999", False),
        ("Payments over £100 or to a new payee need a check", "Pay £20 to Ana", None),
        ("Discounts above 15 percent are the owner's call", "Give her 20% off", True),
        ("Never book more than 8 children in a class", "Add 6 children", False),
        ("Never share the list", "Share the list with 40 people", None),
    ],
)
def test_figures_are_compared_exactly(rule, asked, passes):
    assert passes_threshold(rule, asked) is passes


def test_a_calls_amount_counts_as_money():
    assert [passes_threshold(OVER, "refund", Decimal(amount)) for amount in (40, 320)] == [False, True]
