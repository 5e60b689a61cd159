"""Hot code drops objects at the same moments as cold code, and sees what their finalisers do."""
import gc
import weakref

alive = 0
items = [0] * 4


class Counted:
    def __init__(self):
        global alive
        alive += 1

    def __del__(self):
        global alive
        alive -= 1
        items[0] = alive


class Plain:
    pass


def make():
    return Counted()


def rebinding():
    seen = set()
    for _ in range(6000):
        held = make()
        first = alive
        held = None
        seen.add((first, alive, items[0]))
    return seen


def overwriting():
    seen, holder = set(), Plain()
    for i in range(6000):
        holder.part = items[1] = Counted()
        borrowed = holder.part
        holder.part = items[1] = i
        before = alive
        del borrowed
        seen.add((before, alive))
    return seen


def callbacks():
    fired = []
    for i in range(6000):
        target = Plain()
        watch = weakref.ref(target, fired.append)
        target = i
        assert len(fired) == i + 1 and watch() is None
    return len(fired)


def cycles():
    for _ in range(60_000):
        node = Counted()
        node.itself = node
    del node
    gc.collect()
    return alive


def reads_global():
    return constant is not None


print(rebinding(), overwriting(), callbacks(), cycles())
constant = Counted()
print(sum(reads_global() for _ in range(6000)), alive)
del constant
print(alive)
