import os, sys

for name, text in {
    "pack/__init__.py": "from . import one\n__all__ = ['two']",
    "pack/one.py": "from .two import value\nprint(__name__, __package__, __spec__.parent, value)",
    "pack/two.py": "value = 2\nfrom pack import one",
    "pack/far.py": "from ... import x",
    "space/part.py": "print('part ran')",
    "loop_a.py": "import loop_b\nx = 1",
    "loop_b.py": "import loop_a\nloop_a.x",
    "broken.py": "def f(:",
    "swapped.py": "import sys\nsys.modules[__name__] = 42",
}.items():
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    with open(name, "w") as file:
        file.write(text)
sys.path.insert(0, "")
sys.modules["blocked"] = None
for statement in [
    "from pack import *; print(two.value)",
    "import pack.far",
    "import pack.two.three",
    "import loop_a",
    "import broken",
    "import swapped; print(swapped)",
    "import blocked",
    "from . import x",
    "import space.part; print(type(space.__path__).__name__, space.__file__)",
]:
    try:
        exec(statement, {"__name__": "__main__"})
    except Exception as error:
        print(type(error).__name__, error, getattr(error, "name", None))
print("loop_a" in sys.modules, type(sys.modules["pack"].__loader__).__name__, sys, sys.modules["pack"].__spec__.loader.is_package("pack"))

import importlib.util

print(importlib.reload(importlib.import_module(".one", "pack")).__name__, importlib.util.find_spec("absent"))


class Virtual:
    def find_spec(self, name, path, target=None):
        return importlib.util.spec_from_loader(name, self) if name == "virtual" else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        module.answer = 42


sys.meta_path.insert(0, Virtual())
import colorsys, errno, virtual

print(virtual.answer, colorsys.ONE_THIRD, errno.ENOENT)
import ast, collections, copy, dataclasses, enum, fractions, functools, inspect, json, random, re, traceback, typing

print(inspect.signature(Virtual.find_spec), inspect.getsource(Virtual.create_module))
