"""A real ONNX model that only looks each word up in a table, so that its cosines can be worked out by hand."""

import json
import struct

# The glossary knows only the last. Any other word has no direction.
DIRECTIONS = {
    "zebra": (127, 0, 0),
    "okapi": (127, 0, 0),
    "otter": (0, 127, 0),
    "beaver": (0, 127, 0),
    "heron": (0, 0, 127),
    "breakout": (0, 0, 127),
}


def write(folder, directions=DIRECTIONS):
    vocabulary = {word: number for number, word in enumerate(["[UNK]", *directions])}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    folder.mkdir(exist_ok=True)
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "model.onnx").write_bytes(_lookup([(0, 0, 0), *directions.values()]))
    return folder


def _lookup(rows):
    """The numbers are those of the fields in onnx.proto."""
    values = b"".join(struct.pack("<3f", *row) for row in rows)
    table = _message((1, len(rows)), (1, 3), (2, 1), (8, b"table"), (9, values))
    node = _message((1, b"table"), (1, b"input_ids"), (2, b"vectors"), (4, b"Gather"))
    graph = _message((1, node), (2, b"tiny"), (5, table), (11, _tensor(b"input_ids", 7)), (12, _tensor(b"vectors", 1)))
    return _message((1, 8), (7, graph), (8, _message((2, 13))))


def _tensor(name, element_type):
    return _message((1, name), (2, _message((1, _message((1, element_type))))))


def _message(*fields):
    return b"".join(
        _varint(tag << 3) + _varint(value)
        if isinstance(value, int)
        else _varint(tag << 3 | 2) + _varint(len(value)) + value
        for tag, value in fields
    )


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
