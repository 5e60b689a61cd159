"""Prints seeded cases of one kind with CPython's answers: hex fields, the answer last."""

import _string
import random
import struct
import sys
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

rng = random.Random(1)
COUNT = 20_000
LETTERS = [*"aZ z'\"\\\n\t\0\x7f1_.:ΣΣσßǅİıŉﬁ\u0345\u00ad\u2028é中😀\ud800\udc00"]


def emit(function: Callable[..., object], *arguments: object) -> None:
    try:
        answer = function(*arguments)
    except (ValueError, OverflowError) as error:
        answer = f"{type(error).__name__.removesuffix('Error')}: {error}"
    fields = [struct.pack(">d", x).hex() if isinstance(x, float) else str(x) for x in arguments]
    print(*(field.encode("utf-8", "surrogatepass").hex() for field in [*fields, str(answer)]))


def mix(parts: Sequence[str], most: int) -> str:
    return "".join(rng.choices(parts, k=rng.randint(0, most)))


def optional(*slots: Sequence[str]) -> str:
    return "".join(rng.choice(slot) for slot in slots if rng.random() < 0.4)


def some_float() -> float:
    edges = [0.0, float("inf"), float("nan"), 5e-324, sys.float_info.max, 2.675, 0.5, 25.0, 9.9999995]
    magnitudes = [
        rng.choice(edges),
        struct.unpack("d", rng.randbytes(8))[0],
        rng.randrange(10_000) / rng.choice([1, 8, 64, 100, 1000]),
        rng.random() * 10.0 ** rng.randint(-25, 25),
        10.0 ** rng.randint(-8, 23),
    ]
    return float(rng.choice(magnitudes) * rng.choice([1, -1]))


def some_int() -> int:
    return rng.getrandbits(rng.choice([1, 7, 20, 63, 64, 127, 1100])) * rng.choice([1, 1, -1])


def describe(s: str) -> str:
    tests = [s.isalpha, s.isalnum, s.isdecimal, s.isdigit, s.isnumeric, s.isspace, s.isprintable]
    tests += [s.isidentifier, s.islower, s.isupper, s.istitle]
    cases = [s.lower(), s.upper(), s.casefold(), s.swapcase(), s.title(), s.capitalize()]
    return "".join([*("01"[test()] for test in tests), *cases, repr(s), ascii(s), s[::-1], s[:3], str(len(s))])


def describe_point(c: str) -> str:
    facts = [f"a{c}".isidentifier(), len(f"a{c}b".splitlines()) - 1, unicodedata.decimal(c, -1)]
    facts.append(unicodedata.digit(c, -1))
    return f"{describe(c)}{f'a{c}Σ {c}Σ'.lower()}{[int(fact) for fact in facts]}"


def code_points() -> None:
    for c in map(chr, range(sys.maxunicode + 1)):
        if ord(c) < 0x20000 or c.isnumeric() or rng.random() < 0.01:
            emit(describe_point, c)


def strings() -> None:
    emit(describe, mix(LETTERS, 6))


def byte_strings() -> None:
    emit(lambda s: s.encode("utf-8", "surrogatepass"), mix(LETTERS, 6))


def floats() -> None:
    emit(lambda x, n: f"{x!r} {x.hex()} {round(x, n)!r}", some_float(), rng.choice([*range(-4, 25), -308, 320, 400]))


def hex_floats() -> None:
    digits = "0000018ffF"
    exponent = rng.choice(["", "p", "P+3", "p-1074", "p-1030", "p1020", "p" + "9" * 30])
    text = optional(" ", "+-", ["0x", "inf"]) + mix(digits, 3) + optional(".") + mix(digits, 20) + exponent
    emit(float.fromhex, text)


NUMBER_PARTS = [*"0011239٣_.e+- \x0b\x1c\u2003", "1e5", "inf", "NaN", "Infinity", "12345678901234567890"]


def parsed_floats() -> None:
    emit(float, mix(NUMBER_PARTS, 5))


def parsed_complexes() -> None:
    emit(complex, optional("(") + mix(NUMBER_PARTS, 4) + optional(["j", "+j", "-2J", "j)"], ")"))


def parsed_ints() -> None:
    def parse(text: str, base: int) -> object:
        try:
            return f"{int(text, base):x}"
        except ValueError as error:
            return "TooManyDigits" if "Exceeds" in str(error) else "Invalid"

    parts = [*"000111_79fz٣ ", "9223372036854775808", "1" * 2200]
    emit(parse, optional(" \u2003", "+-", ["0x", "0B", "0o"]) + mix(parts, 4), rng.choice([0, 0, 2, 8, 10, 10, 16, 36]))


def some_value() -> tuple[str, Any]:
    return rng.choice([("int", some_int()), ("float", some_float()), ("str", mix(LETTERS, 5))])


def specs() -> None:
    aligns = [*"<>^=", "*<", "0=", "é^", "0>"]
    precisions = [".0", ".1", ".2", ".2", ".5", ".17", ".30", ".1200", "."]
    spec = optional(aligns, "+- ", ["z", ""], "#", "0", ["1", "8", "9", "12", "٣٠"], [*",,,__", ",_"], precisions)
    spec += rng.choice([*"bcdeEfffFgGnosxX%é", "", "", "", "", "", "ss"])
    emit(lambda spec, _, value: format(value, spec), spec, *some_value())
    real = rng.choice([0.0, some_float()])
    emit(lambda spec, _, x, y: format(complex(x, y), spec), spec, "complex", real, some_float())


def percent_templates() -> None:
    kind, value = some_value()
    letters = {"int": "diuoxX", "float": "eEfFgG", "str": "s"}[kind] * 4 + "yé"
    field = mix("-+ #0", 3) + optional(["3", "12"], [".", ".2", ".9"], "l") + rng.choice(letters)
    emit(lambda template, _, value: template % value, optional(["é ", "%%"]) + "%" + field, kind, value)


def format_templates() -> None:
    def parse(template: str) -> str:
        parts: list[object] = []
        for literal, name, spec, conversion in _string.formatter_parser(template):
            parts.append(literal)
            if name is not None:
                first, rest = _string.formatter_field_name_split(name)
                parts += [first, *(f"{'[.'[dot]}{key}" for dot, key in rest), conversion or "", spec]
        return "".join(f"{part}|" for part in parts)

    emit(parse, optional("é") + "{" + mix([*"{}}[].!:r0é", "[07]", ".a"], 6) + optional("}", "}"))


if __name__ == "__main__":
    generate = globals()[sys.argv[1]]
    for _ in range(1 if generate is code_points else COUNT):
        generate()
