import ast, marshal, sys, types


def outer(a, /, b, *rest, c=1, **more):
    "doc"
    d = a
    return lambda: (b, d)


code = outer.__code__
print([getattr(code, "co_" + name) for name in "name argcount posonlyargcount kwonlyargcount varnames cellvars flags firstlineno".split()])
print(code.co_consts[0], outer(1, 2).__code__.co_freevars, code.replace(co_name="other").co_name, code == code.replace())
namespace = {}
exec("x = 2\ndef f(): return x", namespace)
print(eval(" f() + y", namespace, {"y": 1}), sorted(namespace), vars(types.SimpleNamespace(a=1)), types.SimpleNamespace(b=[]))
exec(compile("1 + 1", "<input>", "single"))
for action in [lambda: eval("x ="), lambda: exec(1), lambda: eval("1", []), lambda: compile("", "f", "no"), lambda: sys._getframe(99)]:
    try:
        action()
    except Exception as error:
        print(type(error).__name__, error)

SOURCE = """
@decorator
async def f(a, /, b: int = 1, *c, d, e=2, **g) -> None:
    async with x as y, z: await (yield)
    if a: pass
    elif b < c is not d: del e[1:2, ::3]
    else: raise E from None
class C(B, k=u'v'):
    x: int = -1.5 ** 2j; x @= [*a, {**b, 1: b''}, {c for c in d if e}, sum(i for i in j), lambda: ...]
try: from ..a import b as c
except* E as e: assert (n := 1), f'a{b!r:>{w}}'
match p:
    case [1, *r] | {'k': None, **s} | P(a, b=_) as q if q: global g
"""
print(ast.dump(ast.parse(SOURCE)), ast.dump(ast.parse(SOURCE.split("try")[0]), include_attributes=True))
print(ast.literal_eval("{'a': (1, -2.5)}"), eval(compile(ast.parse("6 * 7", mode="eval"), "tree", "eval")))
value = [None, True, -(2**70), 1.5, 2j, "é", b"b", (1, 1), {"k": {2}}, frozenset()]
print(marshal.loads(marshal.dumps(value)), sys.version_info[:2], sys.float_info, sys.hash_info.modulus)
