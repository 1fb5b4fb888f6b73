"""peer_tables.py JOB FILE DESCRIPTOR_SET: records to a pyarrow table, with pbwalk or without.

It writes its CPU seconds, without imports, to standard error, and a digest to standard output.
"""

import hashlib
import importlib
import struct
import sys
import time
from pathlib import Path
from typing import Any

from tools.bench.peer_python import message_class

pa: Any = importlib.import_module("pyarrow")
pbwalk: Any = importlib.import_module("pbwalk")
protarrow: Any = importlib.import_module("protarrow")

FEATURES = ["caption", "embedding", "id", "label", "tokens", "weight"]


def examples(path: str, example: Any) -> Any:
    """Knows the features' names and types, and skips the checksums, which pbwalk verifies."""
    columns: list[list[Any]] = [[] for _ in FEATURES]
    caption, embedding, name, label, tokens, weight = (column.append for column in columns)
    data = memoryview(Path(path).read_bytes())
    at = 0
    while at < len(data):
        (size,) = struct.unpack_from("<Q", data, at)
        feature = example.FromString(data[at + 12 : at + 12 + size]).features.feature
        caption(feature["caption"].bytes_list.value[0])
        embedding(feature["embedding"].float_list.value[:])
        name(feature["id"].bytes_list.value[0])
        label(feature["label"].int64_list.value[0])
        tokens(feature["tokens"].int64_list.value[:])
        weight(feature["weight"].float_list.value[0])
        at += size + 16
    floats, integers = pa.list_(pa.float32()), pa.list_(pa.int64())
    types = [pa.string(), floats, pa.string(), pa.int64(), integers, pa.float32()]
    return pa.table(list(map(pa.array, columns, types)), FEATURES)


def log_class(descriptor_set: str) -> Any:
    """In the default pool, whose Timestamp is the one that protarrow knows."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    files = descriptor_pb2.FileDescriptorSet.FromString(Path(descriptor_set).read_bytes()).file
    file = descriptor_pool.Default().AddSerializedFile(files[-1].SerializeToString())
    return message_factory.GetMessageClass(file.message_types_by_name["Log"])


def logs(path: str, log: Any) -> Any:
    read_length = vars(importlib.import_module("google.protobuf.internal.decoder"))["_DecodeVarint"]
    data = Path(path).read_bytes()
    messages = []
    at = 0
    while at < len(data):
        size, at = read_length(data, at)
        messages.append(log.FromString(data[at : at + size]))
        at += size
    config = protarrow.ProtarrowConfig(enum_type=pa.dictionary(pa.int32(), pa.string()))
    return protarrow.messages_to_table(messages, log, config)


def digest(table: Any) -> str:
    rows = table.take(list(range(0, table.num_rows, 97))).to_pylist()
    for row in rows:
        row["labels"] = sorted(row.get("labels", []))
    return f"{table.num_rows} {hashlib.sha256(repr(rows).encode()).hexdigest()}"


def main(job: str, path: str, descriptor_set: str) -> None:
    pa.table({"warm": [1]})  # It imports pandas.
    start = time.process_time()
    if job == "timed_examples":
        endings = "/feature.proto", "/example.proto"
        example = message_class(descriptor_set, "tensorflow.Example", *endings)
        start = time.process_time()
        table = examples(path, example)
    elif job == "timed_logs":
        table = logs(path, log_class(descriptor_set))
    elif job == "timed_pbwalk_logs":
        table = pa.table(pbwalk.table(path, schema=descriptor_set, type="Log", framing="delimited"))
    else:
        table = pa.table(pbwalk.table(path, columns=FEATURES if job.endswith("named") else None))
    print(time.process_time() - start, file=sys.stderr)
    print(digest(table))


if __name__ == "__main__":
    main(*sys.argv[1:])
