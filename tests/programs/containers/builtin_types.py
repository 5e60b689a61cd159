"""The builtin containers and iterators: results, the order of sets, and errors."""
import operator
import random
import types
import zlib


def show(*sources):
    for source in sources:
        try:
            print(source, "->", repr(eval(source)))
        except Exception as error:
            print(source, "!!", type(error).__name__, error)


rng, log = random.Random(5), []
for _ in range(60):
    a, b = ({rng.randrange(300) for _ in range(rng.choice([0, 3, 9, 80]))} for _ in "ab")
    for name in ("union", "intersection", "difference", "symmetric_difference"):
        for other in (b, list(b), dict.fromkeys(b)):
            changed = a.copy()
            getattr(changed, "update" if name == "union" else name + "_update")(other)
            log += [getattr(a, name)(other), changed]
    for apply in (operator.and_, operator.or_, operator.sub, operator.xor, operator.le, operator.ne):
        log += [apply(frozenset(a), b), apply(dict.fromkeys(a).keys(), b), apply(a, dict.fromkeys(b).keys())]
    log += [hash(frozenset(a)), a.isdisjoint(b), a.issubset(list(b)), a and a.pop()]
print(zlib.crc32(repr(log).encode()))

log = []
for bounds in [slice(a, b, c) for a in (None, -9, -2, 1, 9) for b in (None, -1, 0, 3) for c in (None, 2, -1, -3)]:
    kept, assigned = list(range(6)), list(range(6))
    del kept[bounds]
    assigned[bounds] = "xyz" if bounds.step is None else "abcdef"[bounds]
    log += [kept, assigned, tuple(range(6))[bounds], range(2, 20, 3)[bounds], range(2**70)[bounds], bounds.indices(5)]
print(zlib.crc32(repr(log).encode()))


class Fallback(dict):
    def __missing__(self, key):
        return key * 2


class Bag(set):
    pass


class Tagged(tuple):
    def __init__(self, items, tag):
        self.tag = tag


class Anything:
    def __eq__(self, other):
        return True


def looped(container):
    container[0] = container
    return container


def grow(container, add):
    for item in container:
        add(container, item + 10)


show(
    "looped([0]), looped({}), (1,), [1, 2] * 2, 2 * (1, 2), [1] + [2], (1,) + (2,), [1, 2] < [1, 3], [] * -1",
    "[1][2]", "list()['a']", "[1][2**70]", "[1] + (2,)", "[1] * 1.5", "[1] * 2**62", "[].pop()", "[1].pop(3)", "[1].index(2)",
    "[1].remove(2)", "(1,).index(2)", "[1, 2, 1].index(1, -1), (1, 1.0, True).count(1)", "list(1)", "list([], [])",
    "[1, 2].__setitem__(slice(None, None, 2), [])", "[1].__setitem__(slice(0, 1, 2), 1)", "sorted()", "sorted([], cmp=1)",
    "dict([(1, 2)], a=3), {1: 2} | {1: 3}, dict.fromkeys('ab', 0), Fallback()[4], Fallback().get(4), {1: 2}.popitem()",
    "dict([1])", "dict(['abc'])", "dict(1, 2)", "{}.popitem()", "{}[(1,)]", "{}.pop([], 0)", "{}.get([])",
    "{1: 2}.items(), list(reversed({1: 2, 3: 4}.values())), (1, 2) in {1: 2}.items(), {1: []}.items() ^ {1: []}.items()",
    "grow({1: 1}, dict.setdefault)", "grow({1}, set.add)", "hash({}.keys())", "{1: 2}.keys().mapping",
    "Bag([1]), Bag(), frozenset([1]), type(Bag() | Bag()), {1} in {frozenset([1])}, set(), {1} < {1, 2}",
    "set().pop()", "{1}.remove(2)", "{1} | [2]", "set.add(frozenset(), 1)", "frozenset(1, 2)",
    "range(1, 10, 3).index(7), 4.0 in range(5), list(reversed(range(10, 0, -3))), range(0) == range(2, 2), len(range(5, 0))",
    "list(range(2**64, 2**64 + 2)), next(reversed(range(2**80))), hash(range(1, 9, 2)), list(reversed(range(0)))",
    "len(range(2**64))", "range(1, 2, 0)", "range(1.0)", "range()", "range(3)[3]", "range(3).index(5)", "slice(1) < slice(2)",
    "list(enumerate('ab', 2**63 - 1)), list(zip('ab', range(5), 'xyz')), list(zip()), list(map(pow, [2], [3, 4]))",
    "list(zip('a', 'ab', strict=True))", "list(zip('ab', 'ab', 'a', strict=True))", "map(abs)", "reversed({1})",
    "list(filter(None, [0, 1])), list(reversed('abc')), list(iter([3, 2, 1].pop, 3)), next(iter(()), 5), all([]), any([0, 2])",
    "Tagged('ab', tag=1).tag, range(4).count(Anything()), dict.fromkeys({1, 2})", "tuple(a=1)", "list(a=1)", "float(1, 2)",
    "next([])", "min([])", "max(1, 2, default=0)", "max()", "iter(1, 2)", "getattr(1, 2)", "len(1)",
    "types.MappingProxyType({1: 2}) | {3: 4}, types.MappingProxyType({1: 2}).get(5)", "types.MappingProxyType([])",
)
