"""itertools, functools, operator and collections."""
import copy
import operator
import pickle
import random
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from functools import cmp_to_key, lru_cache, partial, reduce
from itertools import *


def show(*sources):
    for source in sources:
        try:
            print(source, "->", repr(eval(source)))
        except Exception as error:
            print(source, "!!", type(error).__name__, error)


for size, length in product(range(4), range(4)):
    for arrange in (permutations, combinations, combinations_with_replacement, lambda pool, r: product(pool, repeat=r)):
        print(["".join(row) for row in arrange("abcd"[:size], length)])
for bounds in [(0,), (3,), (None,), (2, 1), (4, 2), (1, 8, 3), (2, None, 4), (3, 3)]:
    source = iter(range(10))
    print(list(islice(source, *bounds)), list(source))

rng, ordered = random.Random(1), OrderedDict()
for step in range(600):
    key, action = rng.randrange(12), rng.randrange(5)
    ordered[key] = step
    if action < 3:
        ordered.move_to_end(key, last=action == 0)
    elif action == 3:
        ordered.popitem(last=key < 3)
    if step % 60 == 0:
        print(ordered, list(reversed(ordered.values())), all(key in ordered for key in ordered))


@lru_cache(maxsize=3)
def cached(*args, **keywords):
    return args, keywords


class Slotted:
    __slots__ = ("slot", "__dict__")

    def __init__(self):
        self.slot, self.other = 1, [2]


def mutate(container, change):
    for item in container:
        change(container, item)


def changed(container, *steps):
    for name, *arguments in steps:
        getattr(container, name)(*arguments)
    return container


Point = namedtuple("Point", "x y")
show(
    "list(islice(count(1.5, 2), 2)), count(3), repeat(1, 2), list(islice(cycle('ab'), 5)), list(chain('a', [], 'bc'))",
    "list(accumulate([1, 2, 3])), list(accumulate([], initial=0)), list(pairwise('abc')), list(starmap(pow, [(2, 3)]))",
    "[(key, list(group)) for key, group in groupby('aAbba', str.lower)], [list(g) for _, g in list(groupby('aab'))]",
    "[sum(copy) for copy in tee(range(200), 3)], list(zip_longest('ab', 'c', fillvalue=0)), list(zip_longest())",
    "list(compress('abc', [1, 0, 1])), list(dropwhile(bool, [1, 0, 1])), list(takewhile(bool, [1, 0, 1]))",
    "islice([], -1)", "islice([], -2, 1)", "islice([], 0, 1, 0)", "count('a')", "combinations([], -1)", "list(chain(1))",
    "[cached(n) for n in (1, 2, 1, 3, 4, 2)], cached(1, a=2), cached.cache_info(), cached.__name__", "cached([])",
    "partial(partial(max, 1, key=abs), -2), partial(dict, a=1)(a=2, b=3), reduce(operator.mul, [2, 3], 4)",
    "reduce(max, [])", "partial(1)", "sorted('bca', key=cmp_to_key(lambda a, b: ord(b) - ord(a)))",
    "operator.itemgetter(1, 0)('ab'), operator.attrgetter('real.imag')(1), operator.methodcaller('split', sep='a')",
    "operator.itemgetter()", "operator.concat(1, 2)", "operator.length_hint(iter({1: 2})), operator.countOf('aba', 'a')",
    "changed(deque('abc', 4), ('extend', 'de'), ('rotate', -1), ('appendleft', 0), ('remove', 'd'), ('insert', -1, 5))",
    "deque('ab') * 2, deque('ab', 3) * 9, deque('a') + deque('b'), deque('abc')[-1], list(reversed(deque('ab')))",
    "deque().pop()", "deque()[0]", "deque('a').index('b')", "deque([], -1)", "mutate(deque('a'), deque.append)",
    "mutate(OrderedDict(a=1, b=2), OrderedDict.move_to_end)", "OrderedDict(a=1, b=2) == OrderedDict(b=2, a=1)",
    "OrderedDict(a=1).items(), OrderedDict(a=1) | {'b': 2}, OrderedDict(a=1).keys() & 'a'", "OrderedDict().popitem()",
    "changed(defaultdict(list, a=1), ('__getitem__', 2)), {1: 2} | defaultdict(int)", "defaultdict()[1]", "defaultdict(1)",
    "Counter('abracadabra').most_common(2), Counter(a=2) - Counter('ab'), Point(1, 2)._replace(y=3)",
    "[copy.deepcopy(item) for item in (deque('a', 2), OrderedDict(a=1), defaultdict(int), Point(1, 2), {1}, count(2))]",
    "[pickle.loads(pickle.dumps(Slotted(), protocol)).__getstate__() for protocol in (2, 4)]",
    "pickle.loads(pickle.dumps([range(3), 1j, slice(1), Counter('a'), partial(abs, 1), frozenset([1]), list[int]]))",
    "copy.copy(item for item in ())", "copy.copy({}.keys())",
)
