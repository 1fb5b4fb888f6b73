"""Framings written from their specifications, and a small schema to fill them with."""

import struct

SCHEMA = """
syntax = "proto3";
package shop;
message Item { string name = 1; uint64 count = 2; repeated Item parts = 3; }
"""


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, payload):
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def item(name, count):
    return field(1, name.encode()) + b"\x10" + varint(count)


def masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def tfrecord(record):
    size = struct.pack("<Q", len(record))
    return size + masked_crc(size) + record + masked_crc(record)


def delimited(record):
    return varint(len(record)) + record


def grpc(record, is_compressed=False):
    return struct.pack(">BI", is_compressed, len(record)) + record


def fixed(layout):
    return lambda record: struct.pack(layout, len(record)) + record


FIXED = {"u32be": fixed(">I"), "u32le": fixed("<I"), "u64be": fixed(">Q"), "u64le": fixed("<Q")}
FRAMINGS = {"tfrecord": tfrecord, "delimited": delimited, "grpc": grpc}
