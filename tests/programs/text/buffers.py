"""bytes, bytearray, memoryview, array and struct."""
import array
import struct


def show(function, *args, **keywords):
    try:
        print(ascii(function(*args, **keywords)))
    except Exception as error:
        print(type(error).__name__, ascii(str(error)))


for source in [3, -1, [1, 2], [256], "x", 1.5, b"ab", memoryview(b"abcd")[::2], range(3), array.array("h", [1])]:
    show(bytes, source)
    show(bytearray, source)
for digits in ["00 ff", "0", "0g", " 1 2", "\xe9"]:
    show(bytes.fromhex, digits)
show(lambda: (b"abcde".hex(), b"abcde".hex(":", 2), b"abcde".hex(b"-", -2), bytearray(b"'"), bytearray(b"'\""), b"'"))
show(lambda: b"hello".translate(bytes.maketrans(b"el", b"ip"), b"h"))

data = bytearray(b"0123456789")
for key, value in [(slice(1, 3), b"abcd"), (slice(0, 4), b""), (slice(None, None, 3), [1, 2, 3]), (slice(None, None, 2), b"x"),
                   (slice(2, 2), data), (-1, 65), (99, 1), (0, 256), ("a", 1), (slice(0, 1), 5)]:
    show(data.__setitem__, key, value)
    print(data)
del data[::-4]
data *= 2
data.insert(-1, 7)
data.extend(data)
data.remove(7)
data.reverse()
print(data.pop(), data.pop(0), data)
with memoryview(data) as view:
    show(data.append, 1)
    show(data.clear)
    view[1:4] = view[0:3]
    view[::-1][0] = 9
    show(view.__setitem__, 0, 256)
    show(view.__setitem__, 0, "a")
    show(view.__setitem__, slice(0, 2), b"a")
    show(hash, view)
show(len, view)
data.append(1)
print(data)

view = memoryview(bytes(range(24)))
grid = view.cast("h", [3, 4])
show(lambda: (grid.tolist(), grid[1, 2], grid[::-2].tolist(), grid.strides, grid.tobytes("F"), grid.nbytes, grid.f_contiguous))
show(lambda: (view[20:2:-5].tolist(), view[2:5] == b"\2\3\4", b"\0" == view[:1], hash(view) == hash(view.obj), list(view[:2])))
for call in [lambda: grid[0], lambda: view[24], lambda: grid.cast("i"), lambda: view[:5].cast("i"), lambda: b"".join([view[:1], b"x"])]:
    show(call)

INTEGERS = [-(2**70), -(2**40), -300, -1, 200, 2**17, 2**40, 2**63, 2**70, 1.0]
for code in "bBhHiIlLqQfd":
    for value in INTEGERS:
        show(array.array, code, [value])
        for order in "@<>":
            show(struct.pack, order + code, value)
numbers = array.array("i", range(10))
numbers[1:3] = array.array("i", [7])
del numbers[::4]
numbers += numbers[::-2]
numbers.insert(1, -5)
numbers.reverse()
print(numbers, numbers.pop(), numbers.index(7), numbers.count(9), numbers * 2 > numbers, numbers.tobytes(), memoryview(numbers)[1])
show(lambda: (array.array("u", "h\xe9\U0001f600"), array.array("d"), array.array("h", b"abcd"), numbers.__reduce_ex__(3)[1]))
show(array.array, "x")
show(array.array, "h", b"abc")

for layout, values in [("bhiq", (1, 2, 3, 4)), (">2Hx3s5p?c", (1, 2, b"abcd", b"xy", [], b"c")), ("<efd", (0.1, 0.1, 0.1)), ("b0i", (1,)),
                       ("!e", (1e9,)), ("<f", (1e300,)), ("2i", (1,)), ("3", ()), ("z", ()), ("s", ("a",)), ("", ())]:
    show(lambda: (packed := struct.pack(layout, *values), struct.calcsize(layout), struct.unpack(layout, packed)))
for offset in [0, 5, -4, -1, -9]:
    target = bytearray(8)
    show(lambda: (struct.pack_into(">i", target, offset, 258), target))
    show(struct.unpack_from, "<i", b"abcdefgh", offset)
show(lambda: list(struct.iter_unpack("<bh", b"abcdef")))
show(struct.unpack, "i", b"a")
