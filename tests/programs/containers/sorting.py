"""Sorting gives CPython's order, and makes its comparisons where the order is not total."""
import bisect
import heapq
import random
import zlib

rng = random.Random(3)
comparisons = []


class Logged:
    def __init__(self, value):
        self.value = value

    def __lt__(self, other):
        comparisons.append((self.value, other.value))
        return self.value < other.value


def digest(value):
    return zlib.crc32(repr(value).encode())


def runs(count, longest):
    pieces = [sorted(rng.randrange(start, start + 300) for _ in range(rng.randrange(longest))) for start in range(0, count * 90, 90)]
    rng.shuffle(pieces)
    return [item for piece in pieces for item in piece]


for items in ([], [1], runs(3, 9), runs(12, 150), runs(5, 400)[::-1], [rng.randrange(50) for _ in range(700)]):
    comparisons.clear()
    print(digest(sorted(items, key=Logged)), len(comparisons), digest(comparisons))

makers = [
    lambda: rng.randrange(-20, 20),
    lambda: rng.choice([0.0, -0.0, 1, 1.0, True, -2.5, float("inf"), 1e-300]),
    lambda: rng.choice([float("nan"), rng.random(), rng.random()]),
    lambda: rng.choice(["", "a", "a\0", "abcdefgh", "é"]) + rng.choice(["", "z", "b"]),
    lambda: (rng.randrange(4), rng.choice("ab"), rng.random()),
    lambda: (rng.choice(["prefix-long-1", "prefix-long-0"]), rng.choice([1, float("nan"), 0])),
    lambda: frozenset(rng.sample(range(4), rng.randrange(4))),
    lambda: rng.choice([2**70, 2**53 + 1, 2.0**53, -3]),
]
for make in makers:
    items = [make() for _ in range(300)]
    print(digest([(sorted(items, reverse=r), sorted(range(300), key=items.__getitem__, reverse=r)) for r in (False, True)]))
    heapq.heapify(items)
    print(digest([heapq.heappushpop(items, make()) for _ in range(20)] + [heapq.heappop(items) for _ in range(100)]))

items = [3, 1, 2, "a", 0]
for key in (None, lambda item: items.append(0) or 0, lambda item: 1 / item):
    try:
        items.sort(key=key)
    except (TypeError, ValueError, ZeroDivisionError) as error:
        print(error, items)
row = [1, 2, 2, 3]
bisect.insort(row, 2.0)
bisect.insort_left(row, -2, key=abs)
print(row, bisect.bisect(row, 2, 2, 4), bisect.bisect_left("abc", "b"), heapq.nsmallest(2, row), heapq.nlargest(2, row))
print(min(3, 1.0, 1), max([1, True]), max([], default=0), min("bca", key=ord), max(float("nan"), 1), max(1, float("nan")))
