"""Print a random Python program, chosen by a seed, that exercises compiled code.

Its functions run hot on values whose types and sizes change as they go, so that guards fail in every
position. It prints what each computes, so any difference from CPython shows.

Usage: random_program.py SEED
"""

import random
import sys
from collections.abc import Callable

PRELUDE = """
import math

log = []
total = 0

class Pair:
    def __init__(self, x, y=1):
        self.x = x
        self.y = y
    def __add__(self, other):
        if not isinstance(other, Pair):
            return NotImplemented
        return Pair(self.x + other.x, other.y)
    def __rmul__(self, factor):
        return Pair(self.y, factor)
    def __lt__(self, other):
        return self.x < other.x
    @property
    def both(self):
        return self.x - self.y
    def mix(self, value, *, flip=False):
        return self.y if flip else self.x + value
    def __repr__(self):
        return f"Pair({self.x!r}, {self.y!r})"

class Twisted(Pair):
    def mix(self, value, *, flip=False):
        return super().mix(-value, flip=not flip)

class Watched:
    __slots__ = ("tag",)
    def __init__(self, tag):
        self.tag = tag
    def __del__(self):
        log.append(self.tag)

def tame(value):
    if isinstance(value, int) and not -2**130 < value < 2**130:
        return value % 1009
    return value

def pick(a, b=2, *rest):
    return a if a > b else rest[0] if rest else b

def count(limit, start):
    for step in range(limit):
        start = yield start + step
        start = start or step
"""

LATE_VALUES = ["2**62 - 3", "-2**62", "2**63", "2**64 - 1", "0.5", "-0.0", "1e300", "1e-200", "True", "0", "-7"]
CONSTANTS = ["0", "1", "2", "3", "7", "-1", "-5", "255", "1.5", "0.25", "0xFFFFFFFF", "0x9E3779B97F4A7C15", "2**61"]
NUMBERS = ["a", "b", "c", "d"]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.functions: list[str] = []
        self.is_generator = False

    def one(self, *choices: str) -> str:
        return self.random.choice(choices)

    def variable(self) -> str:
        return self.one(*NUMBERS)

    def number(self, depth: int = 2) -> str:
        if depth == 0:
            return self.one(self.variable(), self.variable(), "i", self.one(*CONSTANTS), "p.x", "total")

        def n() -> str:
            return self.number(self.random.randrange(depth))

        forms: list[Callable[[], str]] = [
            lambda: f"({n()} {self.one('+', '-', '*')} {n()})",
            lambda: f"({n()} {self.one('+', '-', '*')} {n()})",
            lambda: f"({n()} {self.one('//', '%', '/')} {self.one('3', '8', '-3', '1000003', n())})",
            lambda: f"(int({n()}) {self.one('&', '|', '^')} int({n()}))",
            lambda: f"(int({n()}) {self.one('<<', '>>')} {self.one('1', '13', '63', '64', 'i % 70')})",
            lambda: f"(int({n()}) * 0xBF58476D1CE4E5B9 {self.one('& 0xFFFFFFFFFFFFFFFF', '% 1000003', '>> 64')})",
            lambda: f"{self.one('-', 'abs', 'float', 'round', 'math.floor', 'bool')}({n()})",
            lambda: f"{self.one('min', 'max', 'pick')}({n()}, {n()})",
            lambda: f"({n()} if {self.condition(depth - 1)} else {n()})",
            lambda: f"({n()} {self.one('and', 'or')} {n()})",
            lambda: f"xs[{self.one('0', '-1', 'i % 4', 'i % 7 - 3')}]",
            lambda: f"table.get(({self.one('i % 3', n())}, 1), {n()})",
            lambda: self.one("p.y", "p.both", "(p + q).x", "(2 * q).y", "t[0]", "t[i & 1]", "len(s)", "len(xs)"),
            lambda: f"{self.one('p', 'q')}.mix({n()}{self.one('', ', flip=i % 3')})",
            lambda: f"sum([x + {n()} for x in xs[:3] if x != i])",
            lambda: f"sum(x * {n()} for x in t)",
            lambda: f"(lambda x, y=i: x - y + {self.variable()})({n()})",
            lambda: f"divmod({n()}, 5)[i % 2]",
            lambda: f"math.sqrt(abs({n()}))",
            lambda: f"({n()} % 9) ** 2",
            lambda: f"{self.random.choice(self.functions)}(2, {n()}, {n()})[0]" if self.functions else n(),
        ]
        return self.random.choice(forms)()

    def condition(self, depth: int = 1) -> str:
        return self.one(
            f"{self.number(depth)} {self.one('<', '<=', '==', '!=', '>', '>=')} {self.number(depth)}",
            f"i % {self.one('2', '3', '5')}",
            f"i {self.one('==', '>')} {self.random.randrange(60)}",
            f"0 <= {self.variable()} < 100",
            self.one("p < q", "p is q", "not xs", "w is None", "s[i % len(s)] == 'a'", "isinstance(a, int)"),
            self.one("(i % 3, 1) in table", "i in range(5, 9)", "a in xs", "isinstance(q, Twisted)"),
        )

    def block(self, depth: int, in_loop: bool) -> list[str]:
        lines = [line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth, in_loop)]
        return ["    " + line for line in lines]

    def statement(self, depth: int, in_loop: bool) -> list[str]:
        if depth > 0 and self.random.random() < 0.35:
            return self.compound(depth - 1, in_loop)
        value, name = self.number(), self.variable()
        simple = [
            f"{name} = tame({value})",
            f"{name} = tame({value})",
            f"{name} {self.one('+', '-')}= {self.number(1)} % 100",
            f"{name}, {self.variable()} = {self.variable()}, tame({value})",
            f"xs[i % 4] = tame({value})",
            f"xs.append({name}); {self.variable()} = xs.pop()",
            f"p.{self.one('x', 'y')} = tame({value})",
            f"{self.one('p', 'q')} = {self.one('Pair', 'Twisted')}({name}, y={self.variable()})",
            self.one("p, q = q, p", "q = p", "p.other = q", "kept[i % 2] = p", "q = kept[0]", "w = None"),
            f"t = ({name}, tame({value}))",
            f"{name}, {self.variable()} = t",
            f"table[i % 3, 1] = tame({value})",
            f"total = tame(total + {name})",
            f"s += {self.one(repr('a'), repr('bc'), repr(chr(233)), 'str(i % 7)')}; s = s[-9:]",
            self.one("w = Watched(i)", "Watched(-i)", "log.append(len(log))"),
            f"g = count(3, {name}); next(g); {self.variable()} = g.send(i)",
            f"if i == {self.random.randrange(20, 60)}: {name} = {self.one(*LATE_VALUES)}",
        ]
        if in_loop:
            simple.append(f"if {self.condition()}: {self.one('continue', 'continue', 'break')}")
        if self.is_generator:
            simple += [f"yield {value}"] * 2
        return [self.one(*simple)]

    def compound(self, depth: int, in_loop: bool) -> list[str]:
        loops = [
            f"for {self.variable()} in {self.one('range(3)', 'range(i % 4, -1, -1)', 't', 'xs[:2]', repr(b'ab'))}:",
            f"for {self.variable()}, {self.variable()} in {self.one('enumerate(t)', 'zip(xs, t)')}:",
        ]
        match self.random.randrange(4):
            case 0:
                return [self.one(*loops), *self.block(depth, True)]
            case 1:
                ending = self.one("except ArithmeticError:", "except (IndexError, ValueError) as error:", "finally:")
                return ["try:", *self.block(depth, in_loop), ending, *self.block(0, False)]
            case _:
                return [f"if {self.condition()}:", *self.block(depth, in_loop), "else:", *self.block(depth, in_loop)]

    def function(self, name: str) -> list[str]:
        self.is_generator = self.random.random() < 0.2
        body = self.block(2, True) + self.block(2, True)
        is_guarded = self.random.random() < 0.7
        if is_guarded:
            body = ["    try:", *("    " + line for line in body)]
            body += ["    except (ArithmeticError, IndexError, ValueError) as error:", "        log.append(str(error))"]
        lines = [
            f"def {name}(n, a, b):",
            "    global total",
            "    c, d, s, w, t = 3, 0.5, 'abc', None, (1, 2)",
            "    xs, table, p, q = [1, 2, 3, 4], {}, Pair(1), Pair(2, 3)",
            "    kept = [p, q]",
            "    for i in range(n):",
            *("    " + line for line in body),
            f"    {'yield' if self.is_generator else 'return'} a, b, c, d, s, t, xs, table, p, q, p is q, kept",
        ]
        result = f"list({name}(n, a, b))" if self.is_generator else f"{name}(n, a, b)"
        if not self.is_generator and len(self.functions) < 2:
            self.functions.append(name)
        return [
            *lines,
            f"for n, a, b in [(3, 1, 2)] * 12 + [(70, 5, -3), (70, {self.one(*LATE_VALUES)}, 2.5), (70, 1, 2)]:",
            "    try:",
            f"        print({result})",
            "    except (ArithmeticError, IndexError, ValueError) as error:",
            "        print(repr(error), error.__traceback__.tb_next.tb_lineno)",
            "    print(total, log)",
            "    log.clear()",
            "    total = 0",
        ]


def main() -> None:
    writer = Writer(int(sys.argv[1]))
    print(PRELUDE)
    for index in range(5):
        print("\n".join(writer.function(f"f{index}")))


if __name__ == "__main__":
    main()
