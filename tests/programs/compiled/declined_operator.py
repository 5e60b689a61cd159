"""A method that returns NotImplemented is called once, and the error names the operator as it was written."""


class Picky:
    calls = 0

    def __init__(self, number):
        self.number = number

    def __radd__(self, other):
        Picky.calls += 1
        return NotImplemented if self.number % 1000 == 999 else 1

    def __iadd__(self, other):
        return NotImplemented if self.number % 1000 == 999 else self


def reflected(value):
    try:
        return 1 + value
    except TypeError:
        return 0


def augmented(value):
    try:
        value += 1
    except TypeError as error:
        return str(error)
    return "fine"


print(sum(reflected(Picky(i)) for i in range(20000)), Picky.calls)
print(sorted({augmented(Picky(i)) for i in range(20000)}))
