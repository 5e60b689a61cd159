"""Prints seeded patterns and subjects with CPython's matches, one JSON object a line."""

import _sre
import contextlib
import json
import random
import re
import signal
import sys
from re import _compiler, _parser

rng = random.Random(1)
ATOMS = [*"aaaabbbc.-Aéſk中", "ab", "abc", "abababab-a", "[ab]", "[^a]", "[^ab]", "[a-zé]", "[aĀ中K]", "[𐐀-𐐄]"]
ATOMS += [r"\w", r"\W", r"\d", r"\s", r"\S", r"\n"]
ANCHORS = ["^", "$", r"\b", r"\B", r"\A", r"\Z", "(?!)", ""]
COUNTS = ["*", "*", "+", "+", "?", "{2}", "{0,2}", "{1,3}", "{2,}", "{0}"]
ASCII = [*"aaaabbbcAB- \n1k", "ab", "abc", "abababab-a"]
WIDE = [*ASCII, *"éÉſSK中٣𐐨\ud800"]


def sequence(depth: int, capture: bool) -> str:
    return "".join(term(depth, capture) for _ in range(rng.randint(1, 3)))


def term(depth: int, capture: bool) -> str:
    roll = rng.random()
    if roll < 0.1:
        return rng.choice(ANCHORS)
    if roll < 0.15:
        return rng.choice([r"\1", r"\2", f"(?(1){term(0, capture)}|b)", "(?(2)a)"])
    greed = rng.choice(["", "", "", "?", "?", "+"])
    count = rng.choice(COUNTS) + greed if rng.random() < 0.45 else ""
    if depth == 0 or roll < 0.55:
        return rng.choice(ATOMS) + count
    # CPython 3.11 leaks the marks of failed rounds out of a possessive repeat.
    capture = capture and not (count and greed == "+")
    openers = ["(?:", "(?:", "(?>", "(?=", "(?!", "(?<=", "(?<!", "(?i:"] + ["("] * (7 * capture)
    alternatives = (sequence(depth - 1, capture) for _ in range(rng.choice([1, 1, 2, 2, 4])))
    return f"{rng.choice(openers)}{'|'.join(alternatives)}){count}"


def case(pattern: re.Pattern, subject: str | bytes, pos: int, endpos: int) -> dict[str, object]:
    def encode(text: str | bytes) -> bytes:
        return text if isinstance(text, bytes) else text.encode("utf-8", "surrogatepass")

    def show(match: re.Match | None) -> object:
        if match is None:
            return None
        spans = [None if span[0] < 0 else [len(encode(subject[:at])) for at in span] for span in match.regs]
        return [spans, match.lastindex]

    window = (subject, pos, endpos)
    return {
        "subject": list(encode(subject)),
        "utf8": isinstance(subject, str) and not (subject.isascii() and rng.random() < 0.8),
        "window": [len(encode(subject[:at])) for at in (pos, endpos)],
        "expected": [show(m) for m in [pattern.match(*window), pattern.fullmatch(*window), *pattern.finditer(*window)]],
    }


def emit(pattern: re.Pattern, cases: list[dict[str, object]]) -> None:
    code = _compiler._code(_parser.parse(pattern.pattern, pattern.flags), pattern.flags)
    print(json.dumps({"pattern": ascii(pattern), "code": code, "groups": pattern.groups, "cases": cases}))


def give_up(*_: object) -> None:
    raise TimeoutError


def random_patterns() -> None:
    signal.signal(signal.SIGVTALRM, give_up)
    for _ in range(6000):
        source = sequence(rng.choice([1, 2, 2]), capture=True)
        flags = sum(flag for flag in (re.I, re.M, re.S, re.A) if rng.random() < 0.2)
        binary = rng.random() < 0.15
        if binary and not flags & re.A:
            flags |= rng.choice([0, re.L])
        try:
            pattern = re.compile(source.encode() if binary else source, flags)
        except re.error:
            continue
        cases = []
        for _ in range(8):
            text = "".join(rng.choices(rng.choice([ASCII, WIDE, "ab"]), k=rng.randint(0, 9)))[:14]
            subject = text.encode("utf-8", "surrogatepass")[:14] if binary else text
            window = sorted(rng.choices(range(len(subject) + 1), k=2)) if rng.random() < 0.2 else [0, len(subject)]
            # A few patterns take exponential time.
            with contextlib.suppress(TimeoutError):
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
                cases.append(case(pattern, subject, *window))
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        emit(pattern, cases)


def long_subjects() -> None:
    subject = "ab" * 100_000 + "c"
    for source in ["(a|b)*c", "(?:(a)|b)*?c", "(?:a?b?){3,}c", "(?:ab)++c", ".*?c"]:
        pattern = re.compile(source)
        emit(pattern, [case(pattern, subject, 0, len(subject))])


def case_helpers() -> None:
    helpers = [_sre.ascii_tolower, _sre.ascii_iscased, _sre.unicode_tolower, _sre.unicode_iscased]
    for c in range(0x20000):
        print([c, *(int(helper(c)) for helper in helpers)])


if __name__ == "__main__":
    globals()[sys.argv[1]]()
