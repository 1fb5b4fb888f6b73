"""peer_python.py JOB FILE [DESCRIPTOR_SET]: jobs done from Python, with onnx, protobuf or pbwalk.

A job whose name starts with "timed_" writes its CPU seconds, without imports, to standard error.
"""

import importlib
import struct
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def print_lines(lines: Iterable[object]) -> None:
    sys.stdout.write("".join([f"{line}\n" for line in lines]))


def labels(path: str, descriptor_set: str) -> Iterable[int]:
    """Skips the checksums, which pbwalk verifies."""
    from google.protobuf import descriptor_pb2, message_factory

    files = descriptor_pb2.FileDescriptorSet.FromString(Path(descriptor_set).read_bytes()).file
    needed = [file for file in files if file.name.endswith(("/feature.proto", "/example.proto"))]
    parse = message_factory.GetMessages(needed)["tensorflow.Example"].FromString
    data = memoryview(Path(path).read_bytes())
    at = 0
    while at < len(data):
        (size,) = struct.unpack_from("<Q", data, at)
        yield parse(data[at + 12 : at + 12 + size]).features.feature["label"].int64_list.value[0]
        at += size + 16


def main(job: str, path: str, *rest: str) -> None:
    if job == "labels":
        print_lines(labels(path, *rest))
        return
    library: Any = importlib.import_module("pbwalk" if "pbwalk" in job else "onnx")
    start = time.process_time()
    model = library.load(path)
    if job.endswith("query"):
        names = list(model.query(".graph.node[].op_type"))
    elif job.endswith("input_names"):
        names = [value.name for value in model.graph.input]
    else:
        names = [node.op_type for node in model.graph.node]
    if job.startswith("timed_"):
        print(time.process_time() - start, file=sys.stderr)
    print_lines(names)


if __name__ == "__main__":
    main(*sys.argv[1:])
