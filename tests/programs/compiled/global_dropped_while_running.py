"""A global that a callee rebinds dies at once, even though the hot loop that called it has been reading it."""

from itertools import chain

log = []


class Resource:
    size = 1

    def __del__(self):
        log.append("closed")


def close():
    global connection
    connection = None
    return list(log)


def work(steps):
    for step in steps:
        connection.size
        result = step()
    return result


connection = Resource()
print(work(chain(*[[int, str, list, dict, set, tuple]] * 50000, [close])))
