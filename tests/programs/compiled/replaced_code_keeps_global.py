"""Code that has been recompiled several times keeps no global's old value alive."""

import time
from itertools import repeat, starmap

log = []


class Resource:
    size = 1

    def __del__(self):
        log.append("closed")


def use(a, b, c, d, e, f):
    return resource.size + (a + a) + (b + b) + (c + c) + (d + d) + (e + e) + (f + f)


resource = Resource()
arguments = [1] * 6
for changed in range(7):
    for _ in range(4):
        sum(starmap(use, repeat(arguments, 3000)))
        time.sleep(0.004)  # Lets the background compiler finish.
    arguments[changed % 6] = 1.5
resource = None
print(log)
