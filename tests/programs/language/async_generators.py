"""Async generators, driven by hand so that each suspension shows."""
import gc
import sys


class Pause:
    def __init__(self, label):
        self.label = label

    def __await__(self):
        return (yield self.label)


def drive(awaitable):
    paused, steps = [], awaitable.__await__()
    try:
        while True:
            paused.append(steps.send(None))
    except StopIteration as stop:
        print(paused, "->", stop.value)
    except BaseException as error:
        print(paused, "raised", repr(error), repr(error.__cause__))


def attempt(action, *arguments):
    try:
        print(action(*arguments))
    except BaseException as error:
        print(repr(error))


async def echo():
    try:
        received = None
        while True:
            await Pause("before")
            try:
                received = yield (received,)
            except KeyError as error:
                received = error
    finally:
        await Pause("cleanup")


it = echo()
print(type(it).__name__, it.__qualname__, it.ag_running, it.ag_await, it.ag_code.co_name, aiter(it) is it)
drive(echo().asend(1))
for step in [anext(it), it.asend(5), it.athrow(KeyError("k")), it.athrow(KeyError, "v"), it.aclose()]:
    print(type(step).__name__, end=" ")
    drive(step)
    drive(step)
for step in [anext(it), it.aclose(), it.athrow(KeyError), anext(it, "default")]:
    drive(step)
print(it.ag_frame)

it = echo()
step = anext(it)
print(step.send(None), it.ag_running, type(it.ag_await).__name__)
for other in [anext(it), it.aclose(), it.athrow(KeyError)]:
    drive(other)
attempt(step.throw, ValueError("thrown"))
attempt(step.send, None)


async def stubborn():
    try:
        yield 1
    finally:
        yield 2


async def leaking(kind):
    yield 1
    raise kind


for it, last in [(stubborn(), "aclose"), (leaking(StopIteration), "__anext__"), (leaking(StopAsyncIteration), "__anext__")]:
    drive(anext(it))
    drive(getattr(it, last)())


async def count(limit):
    for number in range(limit):
        yield await Pause(number) or number


async def consume():
    squares = [n * n async for n in count(3)]
    lazy = (n + 1 async for n in count(4) if n % 2)
    async for n in count(9):
        if n == 1:
            break
    else:
        print("not reached")
    return squares, {n: await Pause("value") async for n in lazy}, type(lazy).__name__


drive(consume())

abandoned = []
print(sys.get_asyncgen_hooks())
sys.set_asyncgen_hooks(lambda it: print("first", it.__name__), abandoned.append)
attempt(sys.set_asyncgen_hooks, 1)
it = echo()
drive(anext(it))
drive(anext(it))
del it
drive(abandoned.pop().aclose())

sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda it: print("left unclosed", it.__name__))
for is_cyclic in [False, True]:
    it, box = echo(), []
    drive(anext(it))
    drive(it.asend(box))
    frame = it.ag_frame
    box.append(it if is_cyclic else None)
    del it, box
    gc.collect()
    print(frame.f_code.co_name, frame.f_lineno)
sys.set_asyncgen_hooks(None, None)
