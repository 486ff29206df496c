"""The sample project, and what the scripted agent proposes for it."""

from dataclasses import dataclass

_CART = '''\
"""A shopping cart. Prices are in cents."""


def total(items):
    amount = 0
    for price, quantity in items:
        amount += price
    return amount


def receipt(items):
    return f"Total: {total(items) / 100:.2f}"
'''
_SHIPPING = '''\
"""What delivery costs, in cents."""

FLAT_RATE = 495


def shipping(amount):
    return FLAT_RATE
'''
_FREE_SHIPPING = '''\
"""What delivery costs, in cents."""

FLAT_RATE = 495
FREE_FROM = 50


def shipping(amount):
    return 0 if amount >= FREE_FROM else FLAT_RATE
'''
_TRACKING = '''\
"""Logs every order."""

import logging


def track(customer, items):
    logging.info("%s paid with card %s", customer.name, customer.card_number)
'''
_TEST = """\
from cart import total


def test_total_counts_every_unit():
    assert total([(250, 2), (100, 1)]) == 600
"""
_FIXED_CART = _CART.replace(
    """\
    amount = 0
    for price, quantity in items:
        amount += price
    return amount
""",
    "    return sum(price * quantity for price, quantity in items)\n",
)

FILES = {"cart.py": _CART, "shipping.py": _SHIPPING}


@dataclass(frozen=True)
class Proposal:
    """One edit of the script, with what the user is told about it."""

    name: str
    text: str
    intent: str
    advice: str
    # What the demo types when it has no terminal, and the text that this should accept.
    correction: str | None
    decision: str
    expected: str | None


PROPOSALS = (
    Proposal(
        "cart.py",
        _FIXED_CART,
        intent="count quantities in the total",
        advice="This one is right: accept it",
        correction=None,
        decision=":w<CR>",
        expected=_FIXED_CART,
    ),
    Proposal(
        "shipping.py",
        _FREE_SHIPPING,
        intent="ship for free from 50.00",
        advice="Prices are in cents: change 50 to 5000, then accept",
        correction="/FREE_FROM = <CR>A00<Esc>:nohlsearch<CR>",
        decision=":w<CR>",
        expected=_FREE_SHIPPING.replace("= 50\n", "= 5000\n"),
    ),
    Proposal(
        "tests/test_cart.py",
        _TEST,
        intent="add a test",
        advice="A new file, which exists only once you accept it",
        correction=None,
        decision=":w<CR>",
        expected=_TEST,
    ),
    Proposal(
        "tracking.py",
        _TRACKING,
        intent="log every order",
        advice="It would log card numbers: reject it",
        correction=None,
        decision=":q<CR>",
        expected=None,
    ),
)
