"""The three formatting languages, and the builtins that deal in text."""


def show(function, *args, **keywords):
    try:
        print(ascii(function(*args, **keywords)))
    except Exception as error:
        print(type(error).__name__, ascii(str(error)))


class Name(str):
    pass


class Thing:
    size = 3

    def __repr__(self):
        return "<th\xefng>"

    def __format__(self, spec):
        return "[" + spec + "]"

    def __index__(self):
        return 65


VALUES = [0, -42, 2**70, True, 1.5, -1e300, "h\xe9", "x", b"y", None, Thing(), Name("n")]
for conversion in ["s", "r", "a", "5.1s", "-5d", "+05i", "#x", "#.3o", "10.2f", "e", "G", "c", "b", "y"]:
    for value in VALUES:
        show(lambda: ("<%" + conversion + ">") % (value,))
        show(lambda: ("<%" + conversion + ">").encode() % (value,))
for template, values in [
    ("%s %s", (1,)), ("%s", (1, 2)), ("%(a)s %(b)5.2f%%", {"a": 1, "b": 2}), ("%(a)s", 1), ("%(a)s", {}), ("", {}), ("", 1),
    ("%*.*f", (8, 2, 1.0)), ("%*d", ("x", 1)), ("%", ()), ("%(a", {}), ("%s", [1]), ("%(a)s %s", {"a": 1}),
]:
    show(lambda: template % values)
for spec in ["", ">8", "*^9", "08.2f", ",", "#x", "s", ".1", "=5", "%", "zz"]:
    for value in VALUES:
        show(format, value, spec)
        show(("{:" + spec + "}").format, value)
for template in [
    "{} {}", "{1}{0}", "{0}{}", "{}{0}", "{3}", "{k!r:>{w}}", "{t.size}{t!a}{t:{w}{w}}", "{2[0]}{d[x]}", "{missing}", "{{{}}}",
    "{", "}", "{!x}", "{:{:{}}}", "{0.}",
]:
    show(template.format, "a", 2, [3], k="v", w=5, t=Thing(), d={"x": 1})
    show(template.format_map, {"k": "v", "w": 5})
show(lambda: f"{1:03} {2.50} {'x'!r:>5} {Thing():{4}} {True} {-0.0} {1e22} {None}")
for value in ["a", "\U0001f600", "ab", "", b"a", bytearray(b"z"), 1]:
    show(ord, value)
for value in [0, 233, 0xD800, 0x10FFFF, 0x110000, -1, 1.0]:
    show(chr, value)
show(lambda: (str(), str(1.0), str(b"a"), str(b"\xc3\xa9", "utf-8"), type(Name(1)), type(Name("a") + ""), type(str(Name("a")))))
show(str, "a", "utf-8")
show(str, 1, "utf-8")
show(lambda: "h\xe9llo w".translate(str.maketrans("lo", "01", "w") | {233: "ee", 104: None}))
show(lambda: str.maketrans({"a": "b", 1: None}))
show(str.maketrans, "ab", "c")
show("a".translate, {97: 1.0})
show(lambda: ("Stra\xdfe \u01c5".upper(), "\u0391\u03a3".lower(), "\xdf".casefold(), "a1".isidentifier(), "\xbd".isnumeric()))
