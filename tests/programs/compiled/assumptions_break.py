"""Each thing that compiled code takes for granted can change under it."""
import builtins
from collections import namedtuple

HOT = 5000


def run(step, change):
    results = []
    for i in range(HOT + 2):
        if i == HOT:
            change()
        results.append(step(i))
    print(step.__name__, results[-3:])


def scaled(n, factor=2):
    return n * factor


def defaults(i):
    return scaled(i)


def shadowed_builtin(i):
    return len([i])


def replaced_builtin(i):
    return abs(-i)


class Settings:
    rate = 1

    @property
    def doubled(self):
        return 2


settings = Settings()


def class_variable(i):
    Settings.rate += 1
    return settings.rate


def property_body(i):
    return settings.doubled


class Other:
    rate = doubled = "other"


def changed_class(i):
    return settings.doubled


class Made:
    def __new__(cls, i):
        return object.__new__(kinds[-1])


kinds = [Made]


def add_subclass():
    class Initialised(Made):
        def __init__(self, i):
            self.i = i

    kinds.append(Initialised)


def new_subclass(i):
    return vars(Made(i))


class Base:
    def name(self):
        return "base"


class Swap:
    def name(self):
        return "swap"


class Derived(Base):
    def name(self):
        return super().name() + "!"


def changed_bases(i):
    return Derived().name()


Row = namedtuple("Row", "left right")


def tuple_field(i):
    return Row(i, 1).left


def gains_finalizer(i):
    Base()
    return len(kinds)


run(defaults, lambda: setattr(scaled, "__defaults__", (0.5,)))
run(shadowed_builtin, lambda: globals().update(len=str))
del len
run(replaced_builtin, lambda: setattr(builtins, "abs", hex))
run(class_variable, lambda: setattr(settings, "rate", "own"))
run(property_body, lambda: Settings.doubled.__init__(lambda self: 3))
run(changed_class, lambda: setattr(settings, "__class__", Other))
run(new_subclass, add_subclass)
run(changed_bases, lambda: setattr(Derived, "__bases__", (Swap,)))
run(tuple_field, lambda: setattr(Row, "left", property(lambda self: "gone")))
run(gains_finalizer, lambda: setattr(Base, "__del__", lambda self: kinds.append(0)))
