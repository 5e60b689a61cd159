"""Hooks that lead back to themselves, odd layouts, and what `match` asks of a registered class."""
import sys
from _collections_abc import Mapping, Sequence

sys.setrecursionlimit(80)


def show(label, action):
    try:
        print(label, action())
    except RecursionError:
        print(label, "RecursionError")
    except Exception as error:
        print(label, type(error).__name__, error)


for name, hook, use, base in [
    ("__repr__", lambda c: c.__str__, lambda c: repr(c()), object),
    ("__eq__", lambda c: c.__ne__, lambda c: c() == c(), object),
    ("__new__", lambda c: c, lambda c: c(), object),
    ("__init__", lambda c: c, lambda c: c(), object),
    ("__missing__", lambda c: c.__getitem__, lambda c: c()[0], dict),
    ("__len__", lambda c: property(len), lambda c: len(c()), object),
]:
    looped = type("Looped", (base,), {})
    setattr(looped, name, hook(looped))
    show(name, lambda: use(looped))


class Mixin:
    pass


class Meta(Mixin, type):
    def mro(cls):
        print("so far", cls.__mro__)
        return super().mro()


class Made(metaclass=Meta):
    size = 3


print(type(vars(Made)).__name__, Made.__dict__["size"], "size" in dir(Made))
print(object.__text_signature__, Made.__text_signature__)
show("function", lambda: delattr(show, "__dict__"))
show("exception", lambda: delattr(type("E", (OSError,), {})(), "__dict__"))
show("instance", lambda: delattr(Mixin(), "__dict__"))
bare, weak = type("Bare", (), {"__slots__": ()}), type("Weak", (), {"__slots__": ("__weakref__",)})
show("layout", lambda: setattr(bare(), "__class__", weak))
print(type(type(show).__globals__), type(type(show).__code__), show.__globals__ is globals(), property(len).fget)
show("globals", lambda: setattr(show, "__globals__", {}))
show("fget", lambda: delattr(property(), "fget"))


class Shy:
    def __getattr__(self, name):
        raise AttributeError("no") if name == "plain" else AttributeError("no", name="other")


for name in "plain", "named":
    try:
        getattr(Shy(), name)
    except AttributeError as error:
        print(error.name, type(error.obj).__name__)


def kind(subject):
    match subject:
        case {}:
            return "mapping"
        case [*_]:
            return "sequence"


for abc in Mapping, Sequence:
    parent = type("Parent", (), {"__len__": lambda self: print("measured") or 0})
    child = type("Child", (parent,), {})
    print(kind(child()), kind(abc.register(parent)()), kind(child()))
show("base", lambda: int(memoryview(b"11"), 2))
show("base", lambda: int(bytearray(b"11"), 2))
