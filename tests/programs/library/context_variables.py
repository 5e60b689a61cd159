"""Context variables, their tokens, and copies of contexts."""
from contextvars import Context, ContextVar, Token, copy_context


def attempt(action, *arguments):
    try:
        print(action(*arguments))
    except Exception as error:
        print(type(error).__name__, str(error).split("<")[0], str(error).split(">")[-1])


plain, defaulted = ContextVar("plain"), ContextVar("defaulted", default=None)
print(plain.name, plain.get(1), defaulted.get(), defaulted.get(2), ContextVar[int], Token.MISSING)
attempt(plain.get)
first = plain.set("first")
before = copy_context()
second = plain.set("second")
print(first.old_value, second.old_value, first.var is plain, before[plain], before.run(plain.get), plain.get())
before.run(defaulted.set, 3)
print(len(before), defaulted in before, defaulted.get(), sorted(map(str, before.values())), before == before.copy())
print(len(before.items()), sorted(variable.name for variable in before), before.get(ContextVar("other"), 4))
attempt(before.run, plain.reset, second)
attempt(defaulted.reset, second)
attempt(plain.reset, second)
attempt(plain.reset, second)
attempt(plain.reset, 1)
print(plain.get(), plain.reset(first), plain.get("unset"), Context().run(dict, key=1))
for action, *arguments in [(before.run, before.run, int), (before.run,), (before.get, 1), (hash, before), (Context, 1), (ContextVar, 1), (Token,)]:
    attempt(action, *arguments)
