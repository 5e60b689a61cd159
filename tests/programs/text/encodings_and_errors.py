"""Codecs and their error handlers."""
import codecs


def show(function, *args, **keywords):
    try:
        print(ascii(function(*args, **keywords)))
    except Exception as error:
        print(type(error).__name__, ascii(str(error)))


codecs.register_error("mark", lambda error: ("<%d:%d>" % (error.start, error.end), error.end))
HANDLERS = "strict ignore replace backslashreplace xmlcharrefreplace namereplace surrogateescape surrogatepass mark unknown".split()
ENCODINGS = "utf-8 ascii latin-1 utf-16 UTF_16_BE utf-32 utf-32-le cp1252 utf-7 utf-8-sig unicode_escape raw_unicode_escape".split()
TEXTS = ["a+\\\n", "\xe9\u20ac\u4e00 \U0001f600", "a\udc80\udc81\ud800b"]
DATA = [b"a\xc3\xa9\xe2\x82", b"\xff\xfe\x00\xd8a\x00\x81", b"\xed\xa0\x80\xf0\x9f\x98\x80a", b"+AOk-+-\\x4\\u00e9\\N{BULLET}+A "]
for encoding in ENCODINGS:
    for handler in HANDLERS:
        for text in TEXTS:
            show(text.encode, encoding, handler)
        for data in DATA:
            show(data.decode, encoding, handler)
    decoder = codecs.getincrementaldecoder(encoding)()
    show(lambda: [decoder.decode(bytes([byte])) for byte in TEXTS[1].encode(encoding, "replace")])
show("a".encode, "no such")
show("a".encode, "rot13")
show(lambda: (codecs.encode("abc", "rot13"), codecs.decode(b"6162", "hex"), "b\xfccher.example".encode("idna"), codecs.lookup("L1").name))
show(codecs.decode, b"6", "hex")
show(codecs.escape_decode, b"\\101\\x41\\n\\\n")
show(codecs.replace_errors, UnicodeEncodeError("ascii", "abc", 1, 3, "why"))
show(codecs.ignore_errors, ValueError())
