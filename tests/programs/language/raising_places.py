"""Where an exception is raised in a generator that has not started, and the line that a frame ends at."""


class Quiet:
    def __enter__(self):
        pass

    def __exit__(self, *details):
        pass


def guarded():
    try:
        yield
    except Exception as error:
        yield type(error).__name__


async def waiting():
    try:
        await waiting()
    finally:
        print("never entered")


for fresh in guarded(), waiting():
    try:
        print(fresh.throw(KeyError("early")))
    except KeyError as error:
        print(error, error.__traceback__.tb_next.tb_lineno)


class Unmakeable(Exception):
    def __init__(self):
        raise LookupError


started = guarded()
next(started)
print(started.throw(Unmakeable))


def unmatched(key):
    try:
        {}[key]
    except TypeError:
        pass
    except OSError:
        pass


def in_handler(key):
    try:
        {}[key]
    except KeyError as error:
        [][key]
        print(error)


def again(key):
    try:
        {}[key]
    except KeyError:
        if key >= 0:
            raise
        print(key)


def managed(key):
    with Quiet():
        with Quiet():
            {}[key]
        print(key)


def cleaned(key):
    try:
        {}[key]
    finally:
        key += 1
        key += 1


for function in unmatched, in_handler, again, managed, cleaned:
    places = set()
    for key in range(200):
        try:
            function(key)
        except LookupError as error:
            entry = error.__traceback__.tb_next
            places.add((entry.tb_lineno, entry.tb_frame.f_lineno))
    print(function.__name__, places)
