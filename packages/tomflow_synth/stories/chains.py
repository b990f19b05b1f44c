"""Chains of believers, and sets of them as the bits of a number, so that one operation updates them all."""

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import permutations

PEOPLE = 5
"""One more than the highest order, at which a true belief then does not need everyone to have been there."""
ORDERS = (1, 2, 3, 4)

Person = int
Chain = tuple[Person, ...]
"""`()` is reality, `(a,)` is what a believes, and `(a, b)` is what a believes that b believes. Nobody occurs twice."""
Chains = int

CHAINS: list[Chain] = [chain for order in (0, *ORDERS) for chain in permutations(range(PEOPLE), order)]
BIT: dict[Chain, Chains] = {chain: 1 << place for place, chain in enumerate(CHAINS)}


def _set_of(chains: Iterable[Chain]) -> Chains:
    return sum(BIT[chain] for chain in chains)


OF_ORDER = {order: _set_of(chain for chain in CHAINS if len(chain) == order) for order in ORDERS}


def members(chains: Chains) -> list[Chain]:
    found = []
    while chains:
        found.append(CHAINS[place := chains.bit_length() - 1])
        chains ^= 1 << place
    return found


@cache
def witnesses(audience: frozenset[Person], perceivers: frozenset[Person]) -> Chains:
    """Whoever really perceives an event records it, and that its apparent audience did."""
    return _set_of(chain for chain in CHAINS[1:] if chain[0] in perceivers and audience.issuperset(chain[1:]))


@lru_cache(maxsize=2**14)
def continuations(chains: Chains) -> Chains:
    """The longer chains that begin with one of these."""
    found = 0
    for chain in members(chains & ~OF_ORDER[ORDERS[-1]]):
        found |= _continuations(chain)
    return found


@cache
def _continuations(start: Chain) -> Chains:
    return _set_of(chain for chain in CHAINS if chain != start and chain[: len(start)] == start)
