"""Ints and floats at the edges of their representations, their conversions and their errors."""
import operator
import zlib


def show(*sources):
    for source in sources:
        try:
            print(source, "->", repr(eval(source)))
        except Exception as error:
            print(source, "!!", type(error).__name__, error)


def outcome(function, *operands):
    try:
        return repr(function(*operands))
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def digest(name, results):
    print(name, zlib.crc32("\n".join(results).encode()))


ints = [0, 1, -1, 3, -7, True, 10**40, -(3**200), 10**400]
ints += [sign * (2**bits + offset) for bits in (53, 62, 64, 127) for offset in (-1, 0, 1) for sign in (1, -1)]
reals = [0.0, -0.0, 1.5, -2.5, 1e308, 5e-324, float("inf"), float("-inf"), float("nan"), 2.0**63, 3, -2, 10**400]
complexes = [0j, 1 + 2j, -1.5j, complex(1e200, 1e200), 2, -0.5]
for name in "add sub mul truediv floordiv mod and_ or_ xor lt eq ge".split():
    for pool in (ints, reals, complexes):
        digest(name, [outcome(getattr(operator, name), a, b) for a in pool for b in pool])
for function in (operator.lshift, operator.rshift, pow, round):
    digest(function.__name__, [outcome(function, a, b) for a in ints for b in (0, 1, 2, 9, 64, 127, 128, -1, -20)])
for pool in (reals[:-1], complexes):
    digest("pow", [outcome(pow, a, b) for a in pool for b in pool])
digest("divmod", [outcome(divmod, a, b) for pool in (ints, reals) for a in pool for b in pool])
digest("modular", [outcome(pow, a, b, c) for a in ints[:12] for b in (0, 5, -1, 2**70) for c in ints[:8] + ints[9:]])
for function in (abs, hash, int, float, hex, bin, round, complex, operator.neg, operator.invert):
    digest(function.__name__, [outcome(function, a) for a in ints + reals + complexes if a == a])
digest("bytes", [outcome(lambda: a.to_bytes(n, "little", signed=s)) for a in ints for n in (0, 1, 8, 16, 17) for s in (0, 1)])


class Count(int):
    pass


show(
    "1 / 10**320, 3 / 2**1075, 1 / 2**1075, (2**53 + 1) / 1, 10**400 / 10**399, 0 / -(10**30)",
    "int(' -1_000 '), int('0x_ff', 0), int(b'12'), int(bytearray(b'7'), 8), int('٣'), int(memoryview(b'5'))",
    "int('1__0')", "int('12', 1)", "int(1.5, 10)", "int([])", "int(base=2)", "int('9' * 4301)", "str(10**4300)",
    "len(str(10**4300 - 1))", "f'{10**4300:d}'", "1 << 2**100", "1 << 2**62", "int.__new__(bool)",
    "int.from_bytes(b'\\xff\\x00', signed=True), int.from_bytes([1] * 20, 'little'), Count.from_bytes(b'a')",
    "int.from_bytes(3)", "(1).to_bytes(1, 'middle')", "(-255).bit_count(), (2**200).bit_length(), True.real, True & True",
    "type(+Count(2)), Count(2**200) + 1, type(Count('3')), round(25, -1), round(35, -1), round(-15, -1)",
    "float('1_0.5'), float(b'1e3'), float(' -inf '), (0.1).as_integer_ratio(), (1e22).is_integer(), (0.1).hex()",
    "float('x')", "float(None)", "float.fromhex('0x1.8p1'), round(2.675, 2), round(0.5), round(1e300, -299)",
    "complex('1+2j'), complex(1j, 1j), complex(-0.0, -0.0), complex(imag=2), format(1 + 2j, '.1f'), 1 + 0j == 1",
    "complex('1', 2)", "complex([])", "complex(1, [])", "complex('j+')", "pow(2.0, 3, 5)", "pow('a', 2, 3)",
    "format(True), format(True, 'd'), format(2**130, ',d'), format(1.5, '>8.2%')", "format(1, 's')", "abs('a')", "round('a')",
    "sum([0.1] * 10), sum([True, 2, 3.5]), sum([[1], [2]], []), sum([2**62] * 4)", "sum(['a'], '')",
)
