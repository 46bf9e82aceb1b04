"""Dense string functions."""

import numpy as np

from tests.harness.record import Record, Samples

rand = Samples(__name__)


def text(value):
    return np.char.encode(value, "utf-8").astype(object)


WORDS = text([[" Héllo ", "a,b", ""], ["World", "ÀB c", "x1y22"]])
LINE = text("ça  va, très bien")

RECORDS = [
    Record("as_string", rand(2, 2), precision=2, width=7, fill="0", grad=0),
    Record("strings.as_string", rand(2), scientific=True, grad=0),
    Record("strings.as_string", rand.bools(3)),
    Record("strings.to_number", text(["1.5", "-2e3"])),
    Record("strings.to_number", text("12"), "int64"),
    Record("strings.to_number", text("twelve"), raises=True),
    Record("strings.length", WORDS),
    Record("strings.length", WORDS, "UTF8_CHAR"),
    Record("strings.lower", WORDS),
    Record("strings.upper", WORDS, "utf-8"),
    Record("strings.strip", WORDS),
    Record("strings.substr", LINE, -9, 4, "UTF8_CHAR"),
    Record("strings.substr", LINE, [0, 4], [1, 3]),
    Record("strings.substr", LINE, 99, 1, raises=True),
    Record("strings.regex_full_match", WORDS, r"\w+"),
    Record("strings.regex_full_match", WORDS, text(".*b.*")),
    Record("strings.regex_full_match", WORDS, "(", raises=True),
    Record("strings.regex_replace", WORDS, r"(\d+)", r"<\1>"),
    Record("strings.regex_replace", WORDS, text("l"), "L", False),
    Record("strings.to_hash_bucket", WORDS, 11),
    Record("strings.to_hash_bucket_fast", WORDS, 11),
    Record("strings.to_hash_bucket_strong", WORDS, 11, [1, 2]),
    Record("strings.unicode_script", np.array([65, 0x4E2D, 0x3B1], np.int32)),
    Record("strings.unicode_transcode", WORDS, "UTF-8", "UTF-16-BE"),
    Record("strings.format", "{} and {}", (rand.ints(9), text("a"))),
    Record("strings.format", "<%>", rand.ints(3, 9), "%", 1),
    Record("strings.format", "{} {}", [rand.ints(2)], raises=True),
    Record("strings.join", [WORDS, "!", WORDS], "-"),
    Record("strings.join", WORDS, graph="static"),
    Record("strings.reduce_join", WORDS, separator="|"),
    Record("strings.reduce_join", WORDS, -1, True),
    Record("strings.reduce_join", WORDS, [0, 1]),
    Record("strings.reduce_join", LINE),
    Record("strings.unsorted_segment_join", WORDS, [2, 2], 3, "+"),
    Record("strings.ngrams", WORDS, 2),
    Record("strings.ngrams", WORDS[0], [1, 3], "_", ("<", ">")),
    Record("strings.ngrams", WORDS[None], 3, pad_values="#", padding_width=1),
    Record("strings.ngrams", WORDS, 5, preserve_short_sequences=True),
    Record("strings.ngrams", WORDS[0], 5),
    Record("strings.ngrams", WORDS, 0, raises=True),
    Record("strings.ngrams", LINE, 1, raises=True),
    Record("strings.ngrams", WORDS, 2, padding_width=1, raises=True),
    Record("strings.ngrams", WORDS, 2, pad_values=3, raises=True),
    Record("strings.split", LINE),
    Record("strings.split", LINE, " ", 2),
    Record("strings.split", text(""), text(",")),
    Record("strings.bytes_split", LINE),
    Record("strings.unicode_split", LINE, "UTF-8"),
    Record("strings.unicode_split_with_offsets", LINE, "UTF-8"),
    Record("strings.unicode_decode", np.array(b"a\xff\x01", object), "UTF-8", "replace", 63, True),
    Record("strings.unicode_decode", np.array(b"a\xff", object), "UTF-8", "strict", raises=True),
    Record("strings.unicode_decode_with_offsets", LINE, "UTF-8"),
    Record("strings.unicode_encode", rand.ints(4, low=200, high=999), "UTF-8"),
    Record("strings.unicode_encode", rand.ints(2, 2, 3, low=200, high=999), "UTF-16-BE"),
]
