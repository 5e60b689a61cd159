"""Compiled and inlined frames look like any others to code that inspects them."""
import sys
import traceback


class Point:
    def __init__(self, x):
        self.x = x


def peek(i):
    if i % 2500 == 2499:
        frame = sys._getframe(1)
        point = frame.f_locals["point"]
        point.x += 100
        print(frame.f_code.co_name, frame.f_lineno, sorted(frame.f_locals), frame.f_back.f_locals["i"])
        print([entry.name for entry in traceback.extract_stack()])
        return frame


def middle(i):
    half, point = i / 2, Point(i)
    frame = peek(i)
    return point.x + half, frame


def outer():
    total, kept = 0, []
    for i in range(10_000):
        value, frame = middle(i)
        total += value
        if frame:
            kept.append(frame)
    return total, [(frame.f_locals["half"], frame.f_lineno, frame.f_back.f_code.co_name) for frame in kept]


def own_locals(n):
    total = 0
    for i in range(n):
        total += locals()["i"]
    return total


def suspended():
    for i in range(6000):
        square = i * i
        yield square


print(outer(), own_locals(6000))
generator = suspended()
for value in generator:
    if value == 5000**2:
        print(generator.gi_frame.f_locals, generator.gi_frame.f_lineno)
