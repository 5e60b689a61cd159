"""Code made at run time, and the namespaces that it sees."""


def attempt(action):
    try:
        print(action())
    except Exception as error:
        print(type(error).__name__, error)


def run(source, *namespaces):
    attempt(lambda: exec(source, *namespaces))


outer, inner = {"a": 1}, {}
run("b = a + 1\nglobal c\nc = b * 2\ndef f(): return b\nclass K: d = a\nx: int = 3", outer, inner)
print(list(outer), list(inner), inner["__annotations__"], inner["K"].__module__)
attempt(inner["f"])
run("print([b for _ in 'x'])", outer, inner)
run("del a", outer, inner)
run("print(len)", {"__builtins__": {"print": print}})
run("import os", {"__builtins__": {}})
run("class C: pass", {"__builtins__": {}})
run("import fake.name as m; print(m)", {"__builtins__": {"print": print, "__import__": lambda *a: type("M", (), {"name": a[0]})}})


class Spreadsheet:
    def __getitem__(self, name):
        return eval({"total": "x + y", "x": "2", "y": "x * 10"}[name], {}, self)


class Defaulting(dict):
    def __missing__(self, name):
        return name


print(eval("abs(-total)", {}, Spreadsheet()), eval("one + two", Defaulting()), eval("(lambda: three)()", Defaulting()))


def scopes(argument):
    hidden = 1
    exec("argument = 5; added = hidden + 1")
    return argument, locals()["added"], eval("argument + hidden"), sorted(eval("dir()"))


def closure():
    count = 0

    def bump():
        nonlocal count
        count += 1

    exec(bump.__code__, {}, closure=bump.__closure__)
    run(bump.__code__)
    attempt(lambda: eval(bump.__code__))
    return count


print(scopes(0), closure())
for source in [" \t1 + 1\n\n", b"'\xc3\xa9'", bytearray(b"2"), b"# coding: latin-1\n'\xe9'", "(y := 3) * y", "", "x = 1", "1\0", 5]:
    attempt(lambda: eval(source, {}))
for arguments in [("1", []), ("1", {}, 3), ("1", Spreadsheet())]:
    attempt(lambda: eval(*arguments))
    run(*arguments)
for source in ["return", "yield", "await x", "nonlocal q", "break", " x", "def f(a, a): pass", "x = 1\nglobal x", "f(a=1, a=2)"]:
    run(source, {})
exec(compile("1 + 2; None; 'text'", "<input>", "single"))
print(eval(compile("3", "name", "exec")), compile("3", b"name", "eval").co_filename)
for level in [0, 1, 2]:
    run(compile("'doc'\nprint(__debug__, globals().get('__doc__'))\nassert 0, 'kept'", "f", "exec", optimize=level), {})
attempt(lambda: compile("1", "f", "other"))
run("from __future__ import annotations\nexec('v: later = 1'); print(__annotations__)\nw: 1 + 2", {})
