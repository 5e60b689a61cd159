"""Locals die in the order of their variables, and attributes in the order of their slots."""

log = []


class Noisy:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        log.append(self.name)


class Box:
    def __init__(self):
        self.first = None
        self.second = None


def swap():
    a = Noisy("a")
    b = Noisy("b")
    a, b = b, a


def of_locals():
    log.clear()
    swap()
    return tuple(log)


def of_attributes():
    log.clear()
    box = Box()
    box.second = Noisy("second")
    box.first = Noisy("first")
    box = None
    return tuple(log)


print(sorted({of_locals() for _ in range(20000)}))
print(sorted({of_attributes() for _ in range(20000)}))


def of_items():
    log.clear()
    pair, row = (Noisy("p"), Noisy("q")), [Noisy("x"), Noisy("y")]
    del pair, row
    return tuple(log)


print(sorted({of_items() for _ in range(20000)}))
