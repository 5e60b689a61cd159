"""The methods that str, bytes and bytearray share, on seeded random text."""


def show(function, *args, **keywords):
    try:
        print(ascii(function(*args, **keywords)))
    except Exception as error:
        print(type(error).__name__, ascii(str(error)))


state = 1


def below(limit):
    global state
    state = (state * 1103515245 + 12345) % 2**31
    return (state >> 8) % limit


def text(alphabet, longest):
    return "".join([alphabet[below(len(alphabet))] for _ in range(below(longest + 1))])


ALPHABETS = ["ab", "aB \t\n\r-", "a\xe9\u20ac\U0001f600\ud800 \x85\u2028\x1c", "+-1x"]
for turn in range(90):
    alphabet = ALPHABETS[turn % 4]
    make = [str, lambda s: s.encode("utf-8", "surrogatepass"), lambda s: bytearray(s, "utf-8", "surrogatepass")][turn % 3]
    s, sub, new = make(text(alphabet, 150 if turn % 5 == 0 else 12)), make(text(alphabet, 2)), make(text(alphabet, 3))
    start, end, count = below(20) - 8, below(24) - 8, below(5) - 1
    for name in ["find", "rfind", "index", "rindex", "count", "startswith", "endswith"]:
        for bounds in [(), (start,), (start, end), (None, end)]:
            show(getattr(s, name), sub, *bounds)
    for name in ["split", "rsplit"]:
        for args in [(), (None, count), (sub,), (sub, count)]:
            show(getattr(s, name), *args)
    for name in ["partition", "rpartition", "strip", "lstrip", "rstrip", "removeprefix", "removesuffix", "__contains__"]:
        show(getattr(s, name), sub)
    for name in ["ljust", "rjust", "center"]:
        show(getattr(s, name), end, sub)
    for name in "strip lstrip rstrip splitlines expandtabs lower upper title capitalize swapcase".split():
        show(getattr(s, name))
    show(lambda: [getattr(s, "is" + name)() for name in "alpha alnum digit space lower upper title ascii".split()])
    show(lambda: (s.replace(sub, new), s.replace(sub, new, count), s.zfill(end), s.splitlines(True), s.expandtabs(count)))
    show(lambda: (s[start:end], s[::-1], s[start:end:2], s[end:start:-3], sub * count, sub.join([s, new, s]), list(s)))
    show(lambda: (s < new, s == new, s >= sub, s + sub, s.startswith((sub, new)), s[start]))

for s in ["abc", b"abc", bytearray(b"abc")]:
    for wrong in [1.5, 300, "x" if s != "abc" else b"x", (1,)]:
        for name in "find count startswith split partition strip join __add__ __getitem__ __contains__".split():
            if (name, type(s)) != ("partition", bytearray):
                show(getattr(s, name), wrong)
        show(s.center, 5, wrong)
        show(s.replace, wrong, s)
        show(s.removeprefix, wrong)
    show(lambda: s * 1.5)
    show(lambda: s * 2**62)
    show(lambda: s[2**70])
