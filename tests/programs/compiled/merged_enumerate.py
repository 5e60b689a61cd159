"""An enumerate or zip whose source depends on a branch iterates over whichever was chosen."""


def numbered(choice, items):
    pairs = enumerate(items) if choice else enumerate(range(3))
    total = 0
    for index, item in pairs:
        total += index * item
    return total


def zipped(choice, items):
    pairs = zip(items, items) if choice else zip(range(3), items)
    total = 0
    for left, right in pairs:
        total += left * right
    return total


print(sum(numbered(i & 1, [1, 2, 3]) for i in range(6000)))
print(sum(zipped(i & 1, [1, 2, 3]) for i in range(6000)))
