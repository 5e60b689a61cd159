"""Generic aliases, unions, abstract classes, weak references and anext."""
import abc
import collections.abc
import weakref
from typing import ParamSpec, TypeVar, TypeVarTuple


def show(*sources):
    for source in sources:
        try:
            print(source, "->", repr(eval(source)))
        except Exception as error:
            print(source, "!!", type(error).__name__, error)


T, Ts, P = TypeVar("T"), TypeVarTuple("Ts"), ParamSpec("P")


class Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...


class Row:
    def __len__(self):
        return 1

    def __getitem__(self, index):
        return [7][index]


show(
    "dict[str, list[T]][int], tuple[()], tuple[int, ...], tuple[T, *Ts][int, str, bytes], [*tuple[int]], list[int]()",
    "collections.abc.Callable[P, T][[int], str], list[T].__parameters__, list[int] == list[int], list[int].__name__",
    "list[int][int]", "dict[T, T][int, int]", "isinstance([], list[int])", "int | 1",
    "int | None | int, (list[T] | str)[int], isinstance(1, str | int), issubclass(bool, int | str), int | str == str | int",
    "Shape()", "isinstance(Row(), collections.abc.Sized), isinstance(Row(), collections.abc.Sequence)", "Shape.register(1)",
    "isinstance(collections.abc.Sequence.register(Row)(), collections.abc.Reversible)", "weakref.ref(1)",
)
match Row():
    case [item]:
        print("a registered sequence matches", item)

row = Row()
plain, noisy, proxy = weakref.ref(row), weakref.ref(row, lambda _: print("gone")), weakref.proxy(row)
values = weakref.WeakValueDictionary(a=row)
show("plain is weakref.ref(row), plain == noisy, hash(plain) == hash(row), len(proxy), proxy[0], proxy == row, len(values)")
del row
show("plain(), plain == noisy, len(values), noisy.__callback__", "proxy.x", "hash(noisy)", "hash(proxy)")


class Numbers(list):
    def __aiter__(self):
        return self

    async def __anext__(self):
        if not self:
            raise StopAsyncIteration
        return self.pop()


async def main():
    source = aiter(Numbers([1]))
    print(await anext(source, 0), await anext(source, 2))


show("main().send(None)", "aiter(1)", "anext(1)")
