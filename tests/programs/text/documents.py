"""The json module and string.Formatter."""
import json
import string


def show(function, *args, **keywords):
    try:
        print(ascii(function(*args, **keywords)))
    except Exception as error:
        print(type(error).__name__, ascii(str(error)))


for document in [
    '{"a": [1, -2.5e3, true, false, null, "\\u00e9\\ud83d\\ude00\\ud800\\n\\/"], "a\\t": {}, "\xe9": [ ], "a": 0}', "123456789012345678901234567890",
    "-0", "-", "1.", "1e", "01", "[NaN, Infinity, -Infinity]", "", "[1,]", "[1 2]", '{"\xe9" 1}', '{"a": 1,}', "{1: 2}", '"abc', '"a\\', '"\\x"',
    '"\\u12"', '"\\u1234', '"\\ud800\\uzzzz"', '"a\nb"', "nul", "[" * 5000, '{"a":', '"' + "long text " * 9 + '"',
]:
    show(json.loads, document)
    show(json.loads, document, strict=False, object_pairs_hook=tuple, parse_float=str, parse_int=len, parse_constant=str)
show(json.loads, '[{"a": {"b": 1}}]', object_hook=list)


class Count(int):
    def __repr__(self):
        return "count"


loop = []
loop.append(loop)
for value in [
    {"b": [1, 2.0, (None, True)], "a": 'q"\\\x00\x7f\xe9\U0001f600 and a longer tail'}, {2: 1, 1.5: 2, True: 3}, {None: 1, "a": 2}, {(1,): 2, "k": 3},
    [2**70, Count(3), float("inf"), float("nan")], loop, {1j}, "plain", [[], {}],
]:
    show(json.dumps, value)
    show(json.dumps, value, sort_keys=True, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    show(json.dumps, value, skipkeys=True, default=str)
    show(json.dumps, value, indent=1)
show(lambda: list(string.Formatter().parse("a{0!r:>{w}}{{b{}")))
show(string.Formatter().format, "{0[1]}{k.real:>{w}}", [1, 2], k=3, w=4)
