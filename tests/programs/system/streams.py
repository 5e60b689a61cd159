import io, os, sys


def attempt(action):
    try:
        print(repr(action()))
    except Exception as error:
        print(type(error).__name__, error)


with open("a.txt", "w", encoding="utf-8", newline="") as file:
    print(file.write("é1\r\ntwo\rthree\n" * 900 + "end\r"), file, file.buffer, file.buffer.raw)
for newline in [None, "", "\n", "\r", "\r\n"]:
    with open("a.txt", newline=newline, encoding="utf-8") as file:
        places = [(file.tell(), file.readline()) for _ in range(1700)]
        print(places[:2], places[3], places[-2:], file.read()[-9:].encode(), file.newlines)
        print(all(file.seek(place) == place and file.readline() == line for place, line in places[::97]))
for encoding in ["utf-16", "utf-8-sig", "cp1252", "latin-1"]:
    for mode in "wa":
        with open("b.txt", mode, encoding=encoding) as file:
            file.writelines(["é\n", "z\n"])
    with open("b.txt", encoding=encoding) as file:
        first, place = file.read(1), file.tell()
        print(open("b.txt", "rb").read(), first, list(file), file.seek(place) and file.read())
with open("c.bin", "w+b", buffering=4) as file:
    print(file.write(b"0123456789\nabc"), file.seek(2), file.read(1), file.write(b"X"), file.tell(), file.readline())
    print(file.seek(-2, 1), file.peek()[:1], file.truncate(), file.seek(0), file.read(), file.read(3), file.mode)
for arguments in [("no",), (".",), ("a.txt", "x"), ("a.txt", "rw"), ("a.txt", "z"), ("a.txt", "r", 0), ("a\0",), (None,), (99,)]:
    attempt(lambda: open(*arguments))
attempt(lambda: open("a.txt", "rb", encoding="ascii"))
attempt(lambda: open("a.txt", encoding="ascii").read())
attempt(lambda: open("a.txt").write("x"))
attempt(lambda: open("a.txt", "a").write(b"x"))
attempt(lambda: open("a.txt", "a").write("\ud800"))
attempt(file.read)

text = io.StringIO("añb\nc")
print(text.read(2), text.write("ü"), text.seek(8), text.write("!"), repr(text.getvalue()), text.truncate(2), text.getvalue())
print(io.StringIO("a\r\nb\r", newline=None).readlines(), repr(io.StringIO("a\n", newline="\r\n").read()))
data = io.BytesIO(b"ab\ncd")
with data.getbuffer() as view:
    view[0] = 65
    attempt(lambda: data.write(b"more"))
print(data.readline(), data.seek(7), data.write(b"z"), data.getvalue(), data.seek(-2, 2), data.read())


class Source(io.RawIOBase):
    left = b"one\ntwo\n"

    def readable(self):
        return True

    def readinto(self, space):
        piece, self.left = self.left[:3], self.left[3:]
        space[: len(piece)] = piece
        return len(piece)

    def close(self):
        print("closing")
        super().close()


print(list(io.TextIOWrapper(io.BufferedReader(Source()), encoding="ascii")), isinstance(text, io.TextIOBase))
sys.stdin = io.StringIO("typed\n")
print(input("prompt> "), 1, None, sep="|", end="$\n", flush=True)
attempt(input)
attempt(lambda: print(1, sep=2))
os.write(1, b"before what is buffered\n")
