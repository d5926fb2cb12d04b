"""The short way through the rules leaves the very books that the long way does."""

from collections import Counter
from contextlib import contextmanager
from copy import deepcopy
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from msgspec.structs import replace

from rules import booking, plain_sale
from tests.rules import cases
from tests.rules.notices import intent
from tests.rules.stories import SCENARIOS, card_sale, paid_several_times, stories
from tests.rules.test_any_history import tell
from tests.rules.test_any_muddle import muddle_through, muddles
from tests.support.harness import Harness


@contextmanager
def compared():
    """Each plain sale is booked the long way too, in a copy. Yields how many there were."""
    short_way, taken = plain_sale.book, Counter()

    def both_ways(books, payment, cause):
        copy = deepcopy(replace(books, claims=None))
        copy.claims = books.claims
        if not short_way(books, payment, cause):
            assert replace(books, lines=None) == replace(copy, lines=None)
            return False
        booking.book(copy, copy.payments[payment.key], cause)
        assert replace(books, lines=None) == replace(copy, lines=None)
        taken["short"] += 1
        return True

    with patch.object(plain_sale, "book", both_ways):
        yield taken


def test_in_any_history_and_any_muddle():
    @settings(max_examples=60)
    @given(stories())
    def histories(told):
        tell(Harness(cases.ALL_SOURCES), told[1])

    # A shuffle seldom leaves a sale plain. So these have more card sales, and their orders first.
    @settings(max_examples=60)
    @given(stories(least=3, scenarios=[card_sale, paid_several_times] * 5 + SCENARIOS))
    def checkouts(told):
        tell(Harness(cases.ALL_SOURCES), sorted(told[1], key=lambda step: isinstance(step, list)))

    @settings(max_examples=30)
    @given(muddles)
    def muddled(steps):
        muddle_through(Harness(cases.ALL_SOURCES), steps)

    with compared() as taken:
        histories()
        checkouts()
        muddled()
    assert taken["short"] > 25


@pytest.mark.parametrize(
    ("terms", "is_plain"),
    [
        ({}, True),
        ({"account": "wallet", "metadata": {"cart": "7"}}, True),
        ({"source": "shop", "provider_ref": "pi_1"}, True),
        ({"source": "gateway"}, False),
        ({"provider_ref": "pi_2"}, False),
        ({"merchant": "acct_1"}, False),
        ({"currency": "EUR"}, False),
    ],
)
@pytest.mark.parametrize("before", [(), (intent(kind="processing"),)], ids=["new", "pending"])
def test_with_each_term_of_an_order(terms, is_plain, before):
    with compared() as taken:
        harness = cases.play(Harness(cases.ALL_SOURCES), cases.order(**terms), *before, intent())
    assert taken["short"] == is_plain
    assert harness.order("A").status == ("paid" if is_plain else "open")
