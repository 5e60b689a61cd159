"""An argument that nothing else holds dies as soon as the callee rebinds or deletes its parameter."""

import weakref

log = []


class Noisy:
    def __del__(self):
        log.append("del")


class Plain:
    pass


def rebind(value):
    value = None
    log.append("after")


def delete(value):
    reference = weakref.ref(value)
    del value
    return reference() is None


late = 0
for _ in range(20000):
    log.clear()
    rebind(Noisy())
    late += log != ["del", "after"]
print(late)
print(sum(delete(Plain()) for _ in range(20000)))
