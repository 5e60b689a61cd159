"""How classes are made, and how attributes are found."""


def attempt(action):
    try:
        print(action())
    except Exception as error:
        print(repr(error), repr(error.__cause__))


class Recording(dict):
    def __setitem__(self, key, value):
        print("set", key, end="; ")
        super().__setitem__(key, value)

    def __missing__(self, key):
        if key != "implicit":
            raise KeyError(key)
        return 42


class Meta(type):
    @classmethod
    def __prepare__(meta, name, bases, **options):
        return Recording()

    def __new__(meta, name, bases, namespace, **options):
        print("new", name, options)
        return super().__new__(meta, name, bases, dict(namespace), **options)

    def __call__(cls, *arguments):
        return "made", type(super().__call__(*arguments)).__name__

    def __getattr__(cls, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return name.upper()

    def __instancecheck__(cls, value):
        return value == 3

    def __iter__(cls):
        return iter(cls.__name__)

    def __add__(cls, other):
        return other

    @property
    def shadowed(cls):
        return "from the metaclass"


class Named:
    def __set_name__(self, owner, name):
        print("named", owner.__name__, name)
        if name == "bad":
            raise KeyError(name)


class Base(metaclass=Meta):
    "Documented."
    value: int = implicit
    shadowed = "from the class"
    field = Named()

    def __init_subclass__(cls, flavour=None):
        print("subclass", cls.__name__, flavour, __class__.__name__)


class Alias:
    def __mro_entries__(self, bases):
        return (Base,)


class Child(Alias(), flavour="mint"):
    pass


print(Child(), Child.value, Child.other, Child.shadowed, isinstance(3, Child), list(Base), Base + 1, len(Child.__orig_bases__))
OtherMeta = type("OtherMeta", (type,), {})
attempt(lambda: type("C", (Base, OtherMeta("O", (), {})), {}))
attempt(lambda: type("C", (), {"bad": Named()}))
attempt(lambda: type("C", (object, int), {}))
attempt(lambda: type("C", (int, str), {}))
attempt(lambda: type("C", (Named, Named), {}))
attempt(lambda: type("C", (bool,), {}))
attempt(lambda: type("C", (), {}, extra=1))
attempt(lambda: type("C", (), {"__slots__": ["a"], "a": 1}))
attempt(lambda: type("C", (int,), {"__slots__": ["a"]}))
attempt(lambda: type("M", (type,), {"mro": lambda cls: [cls, Named, object]})("C", (), {}).__mro__)


class Getter:
    def __get__(self, instance, owner=None):
        return "get", instance is None, owner.__name__


class Setter:
    def __set__(self, instance, value):
        print("set to", value)


class Both(Getter, Setter):
    pass


class Host:
    getter, setter, both = Getter(), Setter(), Both()
    chained = classmethod(property(lambda cls: cls.__name__))
    broken = property(lambda self: self.nothing, doc="text")

    def __getattr__(self, name):
        return f"fallback for {name}" if name != "nothing" else object.__getattribute__(self, name)


host = Host()
print(host.getter, Host.both, type(host.setter).__name__, host.chained, host.broken, Host.broken.__doc__)
vars(host).update(getter=1, setter=2, both=3, __len__=lambda: 0)
host.both = 4
print(host.getter, host.setter, host.both)
Getter.__delete__ = lambda self, instance: print("deleted")
print(host.getter)
attempt(lambda: setattr(host, "getter", 1))
attempt(lambda: delattr(host, "setter"))
attempt(lambda: setattr(host, "broken", 1))
attempt(lambda: len(host))


class Slotted:
    __slots__ = ("x", "__private")


slotted = Slotted()
for action in [
    lambda: slotted.x,
    lambda: delattr(slotted, "x"),
    lambda: setattr(slotted, "y", 1),
    lambda: (Slotted.x, Slotted._Slotted__private),
    lambda: Slotted.x.__get__(host),
    lambda: setattr(slotted, "__class__", Host),
    lambda: setattr(int, "x", 1),
    lambda: super(Host, 1),
    lambda: super(),
    lambda: Named(1),
    lambda: type("C", (), {"__init__": lambda self: 1})(),
    lambda: object.__new__(int),
]:
    attempt(action)

moved = Both()
Both.__bases__ = (Named,)
print(Both.__mro__, hasattr(moved, "__get__"), Named.__subclasses__())
moved.__class__ = Host
print(moved.anything)
