"""peer_python.py JOB FILE [DESCRIPTOR_SET]: jobs done from Python, with onnx, protobuf or pbwalk.

A job whose name starts with "timed_" writes its CPU seconds, without imports, to standard error.
"""

import functools
import importlib
import struct
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def print_lines(lines: Iterable[object]) -> None:
    sys.stdout.write("".join([f"{line}\n" for line in lines]))


def message_class(descriptor_set: str, name: str, *endings: str) -> Any:
    """Loads only the files that have one of the endings."""
    from google.protobuf import descriptor_pb2, message_factory

    files = descriptor_pb2.FileDescriptorSet.FromString(Path(descriptor_set).read_bytes()).file
    return message_factory.GetMessages([file for file in files if file.name.endswith(endings)])[
        name
    ]


def delete_message(path: str, descriptor_set: str) -> None:
    """Removes one field from each log record, reusing one message."""
    from google.protobuf.internal import decoder, encoder

    record = message_class(descriptor_set, "bench.Log", ".proto")()
    parse, clear, serialize = record.ParseFromString, record.ClearField, record.SerializeToString
    read_length = vars(decoder)["_DecodeVarint"]
    length_bytes = functools.cache(vars(encoder)["_VarintBytes"])
    data = Path(path).read_bytes()
    at = 0
    with open(sys.stdout.fileno(), "wb", 1 << 20, closefd=False) as output:
        while at < len(data):
            size, at = read_length(data, at)
            parse(data[at : at + size])
            at += size
            clear("message")
            edited = serialize(deterministic=True)
            output.write(length_bytes(len(edited)) + edited)


def labels(path: str, descriptor_set: str) -> Iterable[int]:
    """Skips the checksums, which pbwalk verifies."""
    endings = "/feature.proto", "/example.proto"
    parse = message_class(descriptor_set, "tensorflow.Example", *endings).FromString
    data = memoryview(Path(path).read_bytes())
    at = 0
    while at < len(data):
        (size,) = struct.unpack_from("<Q", data, at)
        yield parse(data[at + 12 : at + 12 + size]).features.feature["label"].int64_list.value[0]
        at += size + 16


def stats(path: str) -> None:
    """Makes no pass and no copy that an array of finite values does not need."""
    import numpy as np
    import onnx

    arrays = [
        np.array(onnx.numpy_helper.to_array(each)) for each in onnx.load(path).graph.initializer
    ]
    start = time.process_time()
    lines = []
    for array in arrays:
        is_finite = np.isfinite(array)
        odd = array.size - np.count_nonzero(is_finite)
        nan = np.count_nonzero(np.isnan(array)) if odd else 0
        finite = array[is_finite] if odd else array
        mean = finite.mean(dtype=np.float64, keepdims=True)
        figures = finite.min(), finite.max(), mean.item(), finite.std(dtype=np.float64, mean=mean)
        counts = array.size, nan, odd - nan, np.count_nonzero(finite == 0)
        lines.append(",".join(map(str, [*counts, *(round(float(each) * 1e5) for each in figures)])))
    print(time.process_time() - start, file=sys.stderr)
    print_lines(lines)


def main(job: str, path: str, *rest: str) -> None:
    if job == "timed_stats":
        stats(path)
        return
    if job == "labels":
        print_lines(labels(path, *rest))
        return
    if job == "delete_message":
        delete_message(path, *rest)
        return
    library: Any = importlib.import_module("pbwalk" if "pbwalk" in job else "onnx")
    start = time.process_time()
    if job == "timed_check":
        library.checker.check_model(path)
        print(time.process_time() - start, file=sys.stderr)
        return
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
