"""The objects of the re module."""
import re


def show(function, *args, **keywords):
    try:
        print(ascii(function(*args, **keywords)))
    except Exception as error:
        print(type(error).__name__, ascii(str(error)))


for pattern, subject in [
    (r"(?P<word>\w+)(,)?", "h\xe9llo, w\u20acrld"), (r"x*", "axxb"), (r"\b|(a)", "a b"), (rb"(\d)(\d)?", b"123 4"), (rb"a.", bytearray(b"abac")),
    (r"(?i)\xc9|$", "\xe9a\xc9" * 30), ("a", b"a"), (b"a", "a"), ("a", 1),
]:
    compiled = re.compile(pattern)
    show(lambda: (compiled, compiled.groups, dict(compiled.groupindex), compiled == re.compile(pattern)))
    for bounds in [(), (2,), (1, 4), (5, 2), (-3, 999)]:
        show(compiled.findall, subject, *bounds)
        show(compiled.fullmatch, subject, *bounds)
        show(lambda: [(m, m.regs, m.groups(0), m.groupdict(), m.lastindex, m.lastgroup, m.pos, m.endpos) for m in compiled.finditer(subject, *bounds)][:4])
    for count in [0, 1, -1]:
        show(compiled.split, subject, count)
        for replacement in ["-", r"[\g<0>\n]", r"\1\1", lambda m: m[0] * 2, lambda m: None]:
            if isinstance(pattern, bytes) and isinstance(replacement, str):
                replacement = replacement.encode()
            show(compiled.subn, replacement, subject, count)
found = re.match(r"(?P<a>.)(x)?(.)", "\xe9z")
for key in [0, "a", 2, 4, -1, "b", True, 1.0]:
    show(lambda: (found[key], found.span(key), found.start(key), found.end(key), found.group(key, 3)))
show(found.expand, r"\3\2\g<a>")
show(re.sub, "b", lambda m: 1, "abc")
show(re.sub, "b", lambda m: re.sub("b", "B", m[0]), "abcb")
show(lambda: re.Scanner([(r"\d+", lambda _, token: int(token)), (r" ", None)]).scan("1 22 x"))
show(re.compile, "a", re.I | re.M | re.A)
