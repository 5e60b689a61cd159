"""Hashes, zlib, binascii and unicodedata."""
import _blake2
import _md5
import _sha1
import _sha3
import _sha256
import _sha512
import binascii
import unicodedata
import zlib


def show(function, *args, **keywords):
    try:
        print(ascii(function(*args, **keywords)))
    except Exception as error:
        print(type(error).__name__, ascii(str(error)))


for make in [_md5.md5, _sha1.sha1, _sha256.sha224, _sha256.sha256, _sha512.sha384, _sha512.sha512, _sha3.sha3_224, _sha3.sha3_512,
             _blake2.blake2b, _blake2.blake2s]:
    first = make(b"abc", usedforsecurity=False)
    second = first.copy()
    second.update(bytearray(300))
    print(first.name, first.digest_size, first.block_size, first.hexdigest(), second.digest())
show(_sha3.shake_128(b"abc").hexdigest, 20)
show(lambda: _blake2.blake2b(b"a", digest_size=9, key=b"k", salt=b"s", person=b"p", fanout=2, depth=3, last_node=True).hexdigest())
show(_blake2.blake2s, key=bytes(33))
show(_md5.md5, "text")

data = b"".join(b"%d," % (n * n % 97) for n in range(5000))
packed = zlib.compress(data)
print(zlib.decompress(packed) == data, zlib.crc32(data, -1), zlib.adler32(data), zlib.compress(b"hello"), zlib.compress(b""))
for wbits in [15, -15, 31]:
    options = {} if wbits == 31 else {"zdict": b"1,4,9,"}
    writer, reader = zlib.compressobj(6, zlib.DEFLATED, wbits, **options), zlib.decompressobj(wbits, **options)
    stream = writer.compress(data) + writer.flush(zlib.Z_SYNC_FLUSH)
    stream += writer.copy().flush()
    start = reader.decompress(stream + b"rest", 100)
    print(len(start), reader.eof, start + reader.copy().flush() == data, start + reader.decompress(reader.unconsumed_tail) == data)
    print(reader.eof, reader.unused_data, reader.unconsumed_tail)
for broken in [packed[:-5], b"nonsense", packed[:-1] + b"!", b""]:
    show(zlib.decompress, broken)
show(zlib.compress, b"", 10)

for raw in [b"", b"a", b"ab\xff", b"line \n.\r\n_= \t" + b"x" * 80, bytes(range(40))]:
    for name in ["base64", "hex", "uu", "qp"]:
        show(lambda: (encoded := getattr(binascii, "b2a_" + name)(raw), getattr(binascii, "a2b_" + name)(encoded)))
    show(lambda: (binascii.crc_hqx(raw, 1), binascii.crc32(raw), binascii.b2a_qp(raw, True, False, True)))
for encoded in ["YQ==", "YQ=", "YQ", "Y", "=YQ==", "Y Q==", "YQ==YQ==", "YR==", "YW=Jj", "YWJj====", "\xe9"]:
    show(binascii.a2b_base64, encoded)
    show(binascii.a2b_base64, encoded, strict_mode=True)
    show(binascii.unhexlify, encoded)

for character in "a5(\xe9\xbd\u0301\u0663\u2460\u4e07\uac01\ufb01\ud800\U0001f600\U0001fae8\U0001e030":
    for name in "name category bidirectional east_asian_width combining mirrored decimal digit numeric decomposition".split():
        show(getattr(unicodedata, name), character)
    show(lambda: [unicodedata.normalize(form, "e\u0301" + character) for form in ["NFC", "NFD", "NFKC", "NFKD"]])
    show(unicodedata.ucd_3_2_0.category, character)
for name in ["snowman", "HANGUL SYLLABLE GAG", "CJK UNIFIED IDEOGRAPH-4E00", "no such"]:
    show(unicodedata.lookup, name)
show(unicodedata.category, "ab")
