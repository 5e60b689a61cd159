"""The warnings that the compiler and the numeric conversions give."""
import warnings

SOURCES = """x is 1; x is not 'a'; -1.5 is x; x < y is (); x is None; x is ...; x is []; assert (x, 'why'); assert ()
[(1, 2) (3, 4)]; 'a' (x); None(); (lambda: 0)(); [[1] [2, 3]]; f'{x}'['k']; 'ab'[True]; 'ab'[1:]; {x}[0]; 5[x]; {}[1.5]"""
warnings.simplefilter("always")
warnings.showwarning = lambda message, category, file, line, *rest: print(" ", category.__name__, line, message)
for source in SOURCES.replace("\n", "; ").split("; "):
    print(source)
    compile("\n" + source, "sample", "exec")

for convert, method, base in (int, "__int__", int), (hex, "__index__", int), (float, "__float__", float), (
    complex, "__complex__", complex), (int, "__trunc__", int):
    for result in base(1), type("Derived", (base,), {})(1):
        print(convert(type("Source", (), {method: lambda self: result})()))

warnings.simplefilter("error")
try:
    compile("y = x is 1", "sample", "exec")
except SyntaxError as error:
    print(error, error.offset, error.end_offset)
