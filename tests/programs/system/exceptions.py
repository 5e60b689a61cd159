import sys, traceback, warnings

for error in [
    OSError(2, "gone", "a", None, "b"), OSError(13, "no"), OSError("x"), BlockingIOError(11, "wait", 5), KeyError("k"),
    StopIteration(1, 2), SystemExit(1, 2), ImportError("m", name="n"), SyntaxError("bad", ("dir/f.py", 3, 1, "x")),
    UnicodeDecodeError("utf-8", b"\xff", 0, 1, "why"), UnicodeEncodeError("ascii", "é€", 0, 2, "why"),
    UnicodeTranslateError("€", 0, 1, "why"), AttributeError("a", name="n", obj=1), BaseExceptionGroup("g", [KeyError()]),
]:
    print(repr(error), error, error.__reduce__()[1:], [getattr(error, name, "-") for name in ("errno", "value", "code", "name")])


class Custom(OSError):
    def __init__(self, path):
        super().__init__(2, "custom", path)


print(Custom("p"), Custom("p").args)
group = ExceptionGroup("all", [KeyError(1), ExceptionGroup("inner", [OSError(2), ValueError(3)])])
print(group.split(OSError), group.subgroup(lambda error: False))
try:
    try:
        raise group
    except* KeyError as keys:
        print(repr(keys))
    except* OSError:
        raise
except ExceptionGroup as rest:
    print(repr(rest))
try:
    print(len({"a": 1}["a"] + None))
except TypeError:
    print(traceback.format_exc().replace(__file__, "file"), sys.exc_info()[0])


class Failing:
    def __del__(self):
        raise KeyError("in del")


sys.unraisablehook = lambda unraisable: print(repr(unraisable.exc_value), unraisable.err_msg)
Failing()
with warnings.catch_warnings(record=True) as caught:
    open(__file__, "rb", buffering=1).close()
print([(warning.category, warning.lineno) for warning in caught])
for action in ["default", "always", "once", "module", "ignore", "error"]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings(action, "care")
        try:
            for _ in range(2):
                warnings.warn("careful", DeprecationWarning)
                warnings.warn(DeprecationWarning("careful"))
        except DeprecationWarning as error:
            print(repr(error))
    print(action, len(caught))
