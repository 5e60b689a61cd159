"""math, cmath and random give the same bits as CPython."""
import cmath
import math
import random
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


def digest(function, cases):
    print(function.__name__, zlib.crc32("\n".join(outcome(function, *case) for case in cases).encode()))


rng = random.Random(7)
edges = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3, 710.0, 1e308, 5e-324, math.inf, -math.inf, math.nan]
reals = edges + [rng.uniform(-4, 4) for _ in range(30)] + [10**400, -(10**400), 2**1024 - 1, 2**1023, 2**200 + 1]
for name in """acos acosh asin asinh atan atanh cbrt ceil cos cosh degrees erf erfc exp exp2 expm1 fabs floor frexp gamma
    lgamma log log10 log1p log2 modf radians sin sinh sqrt tan tanh trunc ulp""".split():
    digest(getattr(math, name), [(x,) for x in reals])
for name in "atan2 copysign fmod hypot isclose log nextafter pow remainder".split():
    digest(getattr(math, name), [(x, y) for x in reals[:24] for y in reals[:24]])
for name in "acos acosh asin asinh atan atanh cos cosh exp log log10 phase polar sin sinh sqrt tan tanh".split():
    digest(getattr(cmath, name), [(complex(x, y),) for x in reals[:15] for y in reals[:15]])
ints = [0, -6, 2**62, 2**127] + [rng.getrandbits(bits) * 3**bits for bits in (5, 40, 64, 130, 400, 410, 900)]
for function in (math.gcd, math.lcm):
    digest(function, [(a, b) for a in ints for b in ints])
for function in (math.comb, math.perm):
    digest(function, [(n, k) for n in (0, 5, 60, 200, 2**80, -1) for k in (0, 1, 5, 30, 100, -1)])
digest(math.isqrt, [(n,) for n in ints])
digest(math.factorial, [(n,) for n in (0, 1, 20, 21, 35, 500, -1, 2.0, 2**64)])
show(
    "math.fsum([0.1] * 10), math.fsum([1e100, 1, -1e100]), math.prod([2, 2.5]), math.dist((1, 2), [4, 6]), math.hypot()",
    "math.fsum([math.inf, -math.inf])", "math.fsum([1e308, 1e308])", "math.fsum([1, 'a'])", "math.sqrt('a')",
    "math.ldexp(1, 2**70)", "math.ldexp(1, -(2**70)), cmath.rect(1, 2), cmath.log(8, 2), cmath.isclose(1j, 1j)",
    "[random.Random(seed).random() for seed in (0, -5, 2**200, 1.5, 'text', b'bytes', 2**30000)]",
    "[rng.getrandbits(k) for k in (0, 1, 32, 33, 64, 127, 128, 200)]", "rng.getrandbits(-1)",
    "rng.sample(range(100), 5), rng.gauss(0, 1), rng.choices('abc', k=4), rng.randrange(10**30)",
    "[(rng.setstate(state), rng.random()) for state in [rng.getstate()] * 2], random.Random().random() != random.random()",
)
