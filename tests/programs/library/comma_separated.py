"""Every short line and field under each kind of dialect, and the errors of `_csv`."""
import _csv
from itertools import product


def outcome(action, *arguments, **options):
    try:
        return action(*arguments, **options)
    except Exception as error:
        # Patch releases give different advice after the dash.
        return f"{type(error).__name__}: {str(error).partition(' - ')[0]}"


class Echo:
    write = staticmethod(str)


def read(lines, **options):
    return list(_csv.reader(lines, **options))


texts = ["".join(parts) for size in range(4) for parts in product('1,"\\ \n', repeat=size)] + ["é,\r\n", "a\rb", '"é""\0"x']
for options in [
    {},
    {"strict": True, "escapechar": "\\"},
    {"doublequote": False, "escapechar": "\\", "skipinitialspace": True},
    {"quoting": _csv.QUOTE_NONNUMERIC},
    {"quoting": _csv.QUOTE_ALL, "delimiter": " ", "quotechar": "é"},
    {"quotechar": None, "escapechar": "\\", "lineterminator": "1\r\n"},
    {"quoting": _csv.QUOTE_NONE},
]:
    writer = _csv.writer(Echo, **options)
    for text in texts:
        print(repr(text), outcome(read, [text], **options), outcome(read, [text, '2",3'], **options), repr(outcome(writer.writerow, [text])))
    print([outcome(writer.writerow, row) for row in [[], [None], [None, 1.5, True, 2j, b"x", ""], 1, iter("ab")]])

for name, value in product(["delimiter", "quotechar", "escapechar", "lineterminator", "quoting"], [None, "", "ab", 9]):
    print(name, outcome(lambda: getattr(_csv.Dialect(**{name: value}), name)))
_csv.register_dialect("bars", delimiter="|")
reader = _csv.reader(['a|"b\n', 'c"\n', "d"], "bars")
print(next(reader), reader.line_num, reader.dialect is _csv.get_dialect("bars"), _csv.list_dialects())
print([outcome(_csv.unregister_dialect, "bars") for _ in range(2)], outcome(read, [b"a"]), outcome(_csv.writer, 1))
print(_csv.field_size_limit(3), read(["ééé,abc"]), outcome(read, ["abcd"]), outcome(_csv.field_size_limit, 1.0))
