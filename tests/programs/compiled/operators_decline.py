"""A special method that compiled code calls directly can decline, and the other operand then has its turn."""


class Metres:
    def __init__(self, value):
        self.value = value

    def __add__(self, other):
        return NotImplemented if other.value < 0 else Metres(self.value + other.value)

    def __iadd__(self, other):
        return NotImplemented if other.value % 1000 == 0 else self

    def __eq__(self, other):
        return NotImplemented if self.value > 5990 else self.value == other.value

    def __lt__(self, other):
        return [] if self.value % 2 else "yes"

    def __rmul__(self, factor):
        return NotImplemented if self.value > 5997 else factor * self.value


class Feet:
    def __init__(self, value):
        self.value = value

    def __radd__(self, other):
        return Feet("reflected")

    def __eq__(self, other):
        return "asked"


def run():
    tail, less, kept = [], 0, Metres(0)
    for i in range(6000):
        left, right = Metres(i), Feet(5995 - i)
        kept += left
        if left < right:
            less += 1
        try:
            tail.append(((left + right).value, left == right, 2 * left))
        except TypeError as error:
            tail.append(str(error))
    print(tail[-12:], less, kept.value)


run()
