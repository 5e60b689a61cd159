"""Writes the tables beside this file. Run it with CPython 3.11.

The facts are the Unicode Character Database's (Unicode, Inc.; Unicode License v3), versions 14.0.0 and 3.2.0.
Each table is zlib-compressed text. A line gives a code point in hexadecimal and what holds from there to the next line.
"""

import sys
import unicodedata
import zlib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType


def properties(database: ModuleType | unicodedata.UCD) -> Callable[[str], str]:
    def describe(character: str) -> str:
        fields = [
            database.category(character),
            database.bidirectional(character),
            database.east_asian_width(character),
            database.combining(character),
            database.mirrored(character),
            database.decimal(character, ""),
            database.digit(character, ""),
            database.numeric(character, ""),
        ]
        return ";".join(map(str, fields))

    return describe


def write(name: str, describe: Callable[[str], str]) -> None:
    lines, previous = [], None
    for code_point in range(sys.maxunicode + 1):
        description = describe(chr(code_point))
        if description != previous:
            lines.append(f"{code_point:X};{description}\n")
        previous = description
    Path(__file__).with_name(name).write_bytes(zlib.compress("".join(lines).encode(), 9))


if __name__ == "__main__":
    write("properties-14.0.0.z", properties(unicodedata))
    write("properties-3.2.0.z", properties(unicodedata.ucd_3_2_0))
    write("decompositions.z", unicodedata.decomposition)
