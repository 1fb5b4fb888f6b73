"""peer_messages.py timed_JOB LIBRARY DESCRIPTOR_SET [FILE]: loops over messages from Python.

LIBRARY is pbwalk or google. The loop's CPU seconds go to standard error, and its answer to
standard output.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

FIELDS = {
    "time": {"seconds": 1714557600, "nanos": 5},
    "level": 2,
    "service": "checkout",
    "host": "web-12",
    "user_id": 123456789,
    "latency_ms": 12.5,
    "request": {"method": "GET", "path": "/api/orders", "status": 200, "bytes": 5120},
    "tags": ["eu", "canary"],
}


class Library:
    """The few calls that the two spell differently are timed in loops of their own."""

    def __init__(self, name: str, descriptor_set: bytes) -> None:
        self.is_ours = name == "pbwalk"
        self.type: Callable[[str], Any]
        if self.is_ours:
            import pbwalk

            self.type = pbwalk.Schema.from_descriptor_set(descriptor_set).message
        else:
            from google.protobuf import descriptor_pb2, message_factory

            files = descriptor_pb2.FileDescriptorSet.FromString(descriptor_set).file
            classes: Any = message_factory.GetMessages(list(files))
            self.type = classes.__getitem__

    def serialize(self, message: Any) -> bytes:
        data: bytes = message.serialize() if self.is_ours else message.SerializeToString()
        return data

    def parse(self, type: Any, data: bytes) -> Any:
        return type.parse(data) if self.is_ours else type.FromString(data)


Loop = Callable[[], bytes]


def construct(library: Library) -> Loop:
    log = library.type("bench.Log")

    def loop() -> bytes:
        for i in range(200_000):
            message = log(
                level=2,
                service="checkout",
                user_id=i,
                request={"method": "GET", "path": "/api/orders", "status": 200},
                tags=["eu", "canary"],
            )
        return library.serialize(message)

    return loop


def set_fields(library: Library) -> Loop:
    message = library.type("bench.Log")(**FIELDS)

    def loop() -> bytes:
        for i in range(1_000_000):
            message.user_id = i
            message.latency_ms = 0.5
            message.service = "payments"
        return library.serialize(message)

    return loop


def append(library: Library) -> Loop:
    graph_type, node_type, tensor_type = (
        library.type(f"onnx.{name}Proto") for name in ("Graph", "Node", "Tensor")
    )
    node = node_type(name="relu", op_type="Relu")

    def loop() -> bytes:
        for _ in range(200):
            graph, tensor = graph_type(), tensor_type()
            nodes, numbers, strings = graph.node, tensor.int64_data, tensor.string_data
            for i in range(1000):
                numbers.append(i)
                strings.append(b"token")
                nodes.append(node)
                nodes.add(op_type="Add")
        return library.serialize(graph) + library.serialize(tensor)

    return loop


def read(library: Library) -> Loop:
    log = library.type("bench.Log")
    message = library.parse(log, library.serialize(log(**FIELDS)))

    def loop() -> bytes:
        for _ in range(500_000):
            user, service, level = message.user_id, message.service, message.level
            latency, status = message.latency_ms, message.request.status
        return f"{user} {service} {int(level)} {latency} {status}".encode()

    return loop


def change_small(library: Library) -> Loop:
    log = library.type("bench.Log")
    data = library.serialize(log(**FIELDS))

    def ours() -> bytes:
        for i in range(300_000):
            message = log.parse(data)
            message.user_id = i
            changed: bytes = message.serialize()
        return changed

    def theirs() -> bytes:
        for i in range(300_000):
            message = log.FromString(data)
            message.user_id = i
            changed: bytes = message.SerializeToString()
        return changed

    return ours if library.is_ours else theirs


def change_large(library: Library, path: str) -> Loop:
    model_type, data = library.type("onnx.ModelProto"), Path(path).read_bytes()

    def loop() -> bytes:
        model = library.parse(model_type, data)
        model.graph.name = "a longer name, so that the lengths around it change"
        return library.serialize(model)

    return loop


def main(job: str, name: str, descriptor_set: str, *paths: str) -> None:
    library = Library(name, Path(descriptor_set).read_bytes())
    loop = globals()[job.removeprefix("timed_")](library, *paths)
    start = time.process_time()
    answer = loop()
    print(time.process_time() - start, file=sys.stderr)
    sys.stdout.buffer.write(answer)


if __name__ == "__main__":
    main(*sys.argv[1:])
