"""Each kind of statement, nested awkwardly."""
import a.b as c
from . import d
@d
class A(c, *d, k=1):
    __x: int = 0o7 + 1_0.5e3j
    async def f(self, p, /, q=1, *r: *c, s=(), **t) -> None:
        async with p as (u, *v), q:
            async for w in r:
                try:
                    return [x async for x in w if (y := x) < s < q()]
                except c as e:
                    continue
                finally:
                    if u and not v: break
        try:
            del p, q.a, q[1:]
        except* c as e:
            raise e from super().f(f"é{u!r:>{v}}\u00e9{w=}", k=lambda: y)
while 1:
    match c:
        case [1, *_, z] | {"k": z} if z: pass
        case A(z, k=[*w]) as y: assert z, b"\x00"
        case _: c[d], c.d = {**c, 1: 2}, {1, 2, 3}
