"""Coroutines and the statements that await."""
import sys


def attempt(action, *arguments):
    try:
        print(action(*arguments))
    except BaseException as error:
        print(repr(error), repr(error.__cause__), repr(error.__context__))


class Pause:
    def __await__(self):
        try:
            return (yield "paused")
        except GeneratorExit:
            print("pause closed")
            raise


async def inner():
    try:
        return await Pause()
    except KeyError:
        return "caught"


async def outer():
    return [await inner(), await inner()]


async def wait_for(value):
    return await value


task = outer()
attempt(task.send, 1)
print(task.cr_suspended, task.send(None), task.cr_suspended, task.cr_await.__name__, task.cr_origin)
attempt(wait_for(task).send, None)
attempt(task.throw, KeyError)
attempt(task.send, (1, 2))
attempt(task.send, None)
attempt(iter, task)
task = outer()
next(task.__await__())
task.close()


class Returns:
    def __init__(self, value):
        self.value = value

    def __await__(self):
        return self.value


unused = inner()
for value in [1, iter([]), Returns(1), Returns(unused), Returns(iter([7])), (x for x in [])]:
    attempt(wait_for(value).send, None)
unused.close()


class Manager:
    def __init__(self, swallows):
        self.swallows = swallows

    async def __aenter__(self):
        return "entered"

    async def __aexit__(self, kind, error, traceback):
        print("exit", kind, sys.exception() is error)
        return self.swallows


async def managed(manager, error):
    async with manager as value:
        if error:
            raise error
        return value


def instance(**methods):
    return type("Thing", (), methods)()


for manager, error in [
    (Manager(False), None),
    (Manager(True), KeyError),
    (Manager(False), KeyError),
    (Manager(False), StopIteration),
    (1, None),
    (instance(__aenter__=Manager.__aenter__), None),
    (instance(__aenter__=lambda self: 1, __aexit__=None), None),
    (instance(__aenter__=Manager.__aenter__, __aexit__=lambda *_: 1), None),
]:
    attempt(managed(manager, error).send, None)


async def loop(source):
    return [item async for item in source]


for source in [[], instance(__aiter__=lambda self: 1), instance(__aiter__=lambda self: self, __anext__=lambda self: 1)]:
    attempt(loop(source).send, None)
    attempt(lambda: type(aiter(source)))
attempt(anext, [])


async def reenter():
    task.send(None)


task = reenter()
attempt(task.send, None)

sys.set_coroutine_origin_tracking_depth(2)
task = (lambda: inner())()
print(sys.get_coroutine_origin_tracking_depth(), [place[1:] for place in task.cr_origin])
task.close()
attempt(sys.set_coroutine_origin_tracking_depth, -1)
