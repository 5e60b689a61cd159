"""A guard that fails just after a branch leaves no reference behind, whichever way the branch went."""

import weakref


class Resource:
    pass


alive = weakref.WeakSet()


def acquire():
    resource = Resource()
    alive.add(resource)
    return resource


def choose(choice, amount):
    first, second = acquire(), acquire()
    if choice > 0:
        chosen = first
    else:
        chosen = second
        amount = amount
    return amount + 1


def swap(choice, amount):
    first, second = acquire(), acquire()
    if choice > 0:
        chosen = first
    else:
        chosen = second
        choice = 0
    return amount + 1


amounts = [1.5 if i % 3000 == 2999 else 1 for i in range(30000)]
for function in choose, swap:
    print(sum(map(function, [0, 1] * 15000, amounts)), len(alive))
