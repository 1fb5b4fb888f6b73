"""A pytest plugin: with $PBWALK_THINNING=N, a test of many cases runs only every Nth."""

import os
from collections import Counter

MANY = 8


def pytest_collection_modifyitems(items):
    step = int(os.environ.get("PBWALK_THINNING", "1"))
    totals = Counter(item.function for item in items)
    seen = Counter()
    kept = []
    for item in items:
        if totals[item.function] < MANY or seen[item.function] % step == 0:
            kept.append(item)
        seen[item.function] += 1
    items[:] = kept
