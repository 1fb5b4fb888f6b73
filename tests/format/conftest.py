"""Converters for the messages of formats.proto: ours, and protoc."""

from pathlib import Path

import pytest

from tests.support.cli import failure, pbwalk, protoc, run

SCHEMA = Path(__file__).with_name("formats.proto")


class Converter:
    """Each call takes the input, its format and the output's, and then more arguments."""

    def arguments(self, source, target, more):
        type_name = [] if "-t" in more else ["-t", "t.M"]
        return ["convert", "-s", SCHEMA, *type_name, "--from", source, "--to", target, *more]

    def __call__(self, data, source, target, *more):
        return pbwalk(*self.arguments(source, target, more), stdin=data, binary=target == "binary")

    def failure(self, data, source, target, *more):
        return failure(*self.arguments(source, target, more), stdin=data)

    def run(self, data, source, target, *more):
        return run(*self.arguments(source, target, more), stdin=data)

    def encoded_by_protoc(self, text):
        return protoc("-I", SCHEMA.parent, SCHEMA, "--encode=t.M", stdin=text.encode())

    def decoded_by_protoc(self, data):
        return protoc("-I", SCHEMA.parent, SCHEMA, "--decode=t.M", stdin=data).decode()


@pytest.fixture
def convert():
    return Converter()
