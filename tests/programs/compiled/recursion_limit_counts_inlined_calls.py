"""The recursion limit falls at the same depth however the calls were compiled."""
import sys

deepest = 0


def note(depth):
    global deepest
    deepest = depth
    return depth + 1


def hop(depth, limit):
    return dive(note(depth), limit)


def dive(depth, limit):
    return depth if depth == limit else hop(depth, limit)


def measure():
    try:
        dive(0, -1)
    except RecursionError:
        return deepest


cold = measure()
print(sum(dive(0, 20) for _ in range(1000)), measure() == cold)
sys.setrecursionlimit(sys.getrecursionlimit() + 200)
print(measure() - cold)
