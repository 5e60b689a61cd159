"""`except*`, and what it re-raises."""
import sys


def tree():
    return ExceptionGroup("top", [ValueError(1), ExceptionGroup("inner", [KeyError(2), ValueError(3)]), OSError(4)])


def handle(error, on_value, on_key):
    try:
        try:
            if error:
                raise error
        except* ValueError as group:
            print(" value", repr(group), sys.exception() is group)
            on_value(group)
        except* (KeyError, IndexError) as group:
            print(" key", repr(group))
            if on_key is None:
                raise
            on_key(group)
        else:
            print(" else")
        finally:
            print(" finally", "group" in locals())
    except BaseException as left:
        print("left", repr(left), repr(left.__context__), [repr(e.__context__) for e in getattr(left, "exceptions", ())])


def fail(_):
    raise TypeError("new")


def raise_again(group):
    raise group


for make in [tree, lambda: None, ValueError, KeyError, OSError, lambda: BaseExceptionGroup("b", [SystemExit(), KeyError()])]:
    for on_value, on_key in [(id, id), (id, None), (fail, None), (fail, fail), (raise_again, id)]:
        handle(make(), on_value, on_key)

for kind in [ExceptionGroup, (KeyError, BaseExceptionGroup), int, 3]:
    try:
        try:
            raise tree()
        except* kind:
            pass
    except TypeError as error:
        print(error)


class Coded(ExceptionGroup):
    def derive(self, exceptions):
        return Coded("derived", exceptions)


group = Coded("own", [ValueError(), KeyError()])
group.add_note("noted")
try:
    try:
        raise group from OSError("cause")
    except* KeyError as part:
        print(repr(part), part.__notes__, part.__notes__ is group.__notes__, repr(part.__cause__))
except Coded as rest:
    print(repr(rest), rest.__suppress_context__)
print(tree().split(lambda error: error.args == (3,)), tree().subgroup(IndexError), tree())

for arguments in [("m", []), ("m", [1]), (1, [KeyError()]), ("m", {KeyError()}), ("m", [SystemExit()]), ("m",)]:
    try:
        ExceptionGroup(*arguments)
    except (TypeError, ValueError) as error:
        print(repr(error))
for body in ["except* A: return", "except* A: break", "except*: pass", "except* A: pass\n  except B: pass"]:
    try:
        compile(f"def f():\n for _ in x:\n  try: pass\n  {body}", "<text>", "exec")
    except SyntaxError as error:
        print(error.msg)
