"""Every order of delivery, with repeats."""

from itertools import permutations

from tests.support.desk import Desk


def desks_after(sources, payloads, orders=(), mode="test"):
    """A desk for each order of `payloads`, all of which it then gets again, newest first.

    `orders` are the arguments of `register`, and credit the account "buyer".
    """
    (source,) = sources
    for shuffled in permutations(payloads):
        desk = Desk(sources, mode)
        for order in orders:
            desk.register(*order, account="buyer")
        desk.deliver(source, *shuffled, *reversed(shuffled))
        yield desk
