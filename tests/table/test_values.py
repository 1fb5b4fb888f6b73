"""Tables of random messages of random schemas, against Python protobuf."""

import os
import random
import struct

import duckdb
import pbwalk
import polars as pl
import pyarrow as pa
import pytest
from google.protobuf import (
    descriptor_pb2,
    descriptor_pool,
    duration_pb2,
    message_factory,
    timestamp_pb2,
    wrappers_pb2,
)
from google.protobuf.descriptor import FieldDescriptor as Field

ROUNDS = 60 * int(os.environ.get("PBWALK_EFFORT", "1"))
KNOWN = [timestamp_pb2, duration_pb2, wrappers_pb2]
WELL_KNOWN = [
    ".google.protobuf." + name
    for name in (
        "Timestamp",
        "Duration",
        "Int64Value",
        "StringValue",
        "BoolValue",
        "BytesValue",
        "FloatValue",
    )
]
SCALARS = {
    Field.TYPE_DOUBLE: pa.float64(),
    Field.TYPE_FLOAT: pa.float32(),
    Field.TYPE_INT64: pa.int64(),
    Field.TYPE_UINT64: pa.uint64(),
    Field.TYPE_INT32: pa.int32(),
    Field.TYPE_FIXED64: pa.uint64(),
    Field.TYPE_FIXED32: pa.uint32(),
    Field.TYPE_BOOL: pa.bool_(),
    Field.TYPE_STRING: pa.string(),
    Field.TYPE_BYTES: pa.binary(),
    Field.TYPE_UINT32: pa.uint32(),
    Field.TYPE_SFIXED32: pa.int32(),
    Field.TYPE_SFIXED64: pa.int64(),
    Field.TYPE_SINT32: pa.int32(),
    Field.TYPE_SINT64: pa.int64(),
}
KEYS = [
    each for each in SCALARS if each not in (Field.TYPE_DOUBLE, Field.TYPE_FLOAT, Field.TYPE_BYTES)
]

# Schemas


def choose_type(rng, field, later):
    field.type = rng.choice([*SCALARS, Field.TYPE_ENUM, Field.TYPE_ENUM, *[Field.TYPE_MESSAGE] * 7])
    if field.type == Field.TYPE_ENUM:
        field.type_name = ".E"
    if field.type == Field.TYPE_MESSAGE:
        field.type_name = rng.choice(later if later and rng.random() < 0.6 else WELL_KNOWN)


def add_fields(rng, message, is_proto3, later):
    numbers = sorted(rng.sample([*range(1, 20), 300, 70000], rng.randint(1, 9)))
    chosen = rng.randint(0, 3)
    if chosen:
        message.oneof_decl.add(name="choice")
    for index, number in enumerate(numbers):
        field = message.field.add(name=f"f{number}", number=number, label=Field.LABEL_OPTIONAL)
        choose_type(rng, field, later)
        shape = rng.random()
        if index < chosen:
            field.oneof_index = 0
        elif shape < 0.25:
            field.label = Field.LABEL_REPEATED
            if field.type not in (Field.TYPE_STRING, Field.TYPE_BYTES, Field.TYPE_MESSAGE):
                field.options.packed = rng.random() < 0.5
        elif shape < 0.45:
            entry = message.nested_type.add(name=f"F{number}Entry")
            entry.options.map_entry = True
            entry.field.add(name="key", number=1, label=Field.LABEL_OPTIONAL, type=rng.choice(KEYS))
            choose_type(
                rng, entry.field.add(name="value", number=2, label=Field.LABEL_OPTIONAL), later
            )
            field.label, field.type = Field.LABEL_REPEATED, Field.TYPE_MESSAGE
            field.type_name = f".{message.name}.{entry.name}"
        elif shape < 0.6 and is_proto3:
            field.proto3_optional = True
            field.oneof_index = len(message.oneof_decl)
            message.oneof_decl.add(name=f"_f{number}")


def make_schema(rng, folder):
    files = descriptor_pb2.FileDescriptorSet()
    for module in KNOWN:
        module.DESCRIPTOR.CopyToProto(files.file.add())
    names = [file.name for file in files.file]
    file = files.file.add(
        name="random.proto", syntax=rng.choice(["proto2", "proto3"]), dependency=names
    )
    file.enum_type.add(
        name="E", value=[{"name": f"V{n + 1}", "number": n} for n in (0, 1, -1, 9000)]
    )
    for index in range(3):
        later = [f".M{each}" for each in range(index + 1, 3)]
        add_fields(rng, file.message_type.add(name=f"M{index}"), file.syntax == "proto3", later)
    pool = descriptor_pool.DescriptorPool()
    for each in files.file:
        pool.Add(each)
    (folder / "set.binpb").write_bytes(files.SerializeToString())
    ours = pbwalk.Schema.load(folder / "set.binpb").message("M0")
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("M0")), ours


# Messages


def random_scalar(rng, field):
    if field.enum_type:
        return rng.choice([0, 1, -1, 9000] + ([] if field.enum_type.is_closed else [7, -5]))
    kind = SCALARS[field.type]
    if pa.types.is_integer(kind):
        low = -(1 << kind.bit_width - 1) if pa.types.is_signed_integer(kind) else 0
        high = low + (1 << kind.bit_width) - 1
        return rng.choice([0, 1, 2, low, high, rng.randint(low, high)])
    if pa.types.is_floating(kind):
        return rng.choice(
            [0.0, float("inf"), struct.unpack("f", struct.pack("f", rng.random()))[0]]
        )
    text = rng.choice(["", "a", "b", "é漢", "x" * rng.randint(1, 200)])
    return {
        pa.bool_(): rng.random() < 0.5,
        pa.string(): text,
        pa.binary(): text.encode("utf-16-le"),
    }[kind]


def is_map(field):
    return field.message_type and field.message_type.GetOptions().map_entry


def fill(rng, message):
    if message.DESCRIPTOR.name in ("Timestamp", "Duration"):
        # Both are set, and have one sign, so that any merge of two is valid.
        message.seconds, message.nanos = rng.randint(1, 2**32), rng.randint(1, 10**9 - 1)
        return
    for field in message.DESCRIPTOR.fields:
        if rng.random() < 0.35:
            continue
        held = getattr(message, field.name)
        count = rng.choice([0, 1, 2, 3, 3, 3, 3, 90])
        if is_map(field):
            key, value = field.message_type.fields
            for _ in range(count if not value.message_type else count % 4):
                if value.message_type:
                    fill(rng, held[random_scalar(rng, key)])
                else:
                    held[random_scalar(rng, key)] = random_scalar(rng, value)
        elif field.is_repeated and field.message_type:
            for _ in range(count % 4):
                fill(rng, held.add())
        elif field.is_repeated:
            held.extend(random_scalar(rng, field) for _ in range(count))
        elif field.message_type:
            held.SetInParent()
            fill(rng, held)
        else:
            setattr(message, field.name, random_scalar(rng, field))


def random_record(rng, theirs):
    """Perhaps several messages in a row, which merge."""
    messages = [theirs() for _ in range(rng.choice([0, 1, 1, 1, 2, 3]))]
    for message in messages:
        fill(rng, message)
    return b"".join(message.SerializeToString() for message in messages)


# What Arrow should have


def value_type(field, place):
    """`place` is "row"; or within a list or a map "whole", or "part" if it may be null."""
    if field.enum_type:
        return pa.string() if place == "part" else pa.dictionary(pa.int32(), pa.string())
    if not (message := field.message_type):
        return SCALARS[field.type]
    if message.name.endswith("Value"):
        return value_type(message.fields[0], place)
    times = {"Timestamp": pa.timestamp("ns", "UTC"), "Duration": pa.duration("ns")}
    return times.get(message.name) or pa.struct(
        [(each.name, field_type(each, place)) for each in message.fields]
    )


def field_type(field, place="row"):
    if is_map(field):
        return pa.map_(*(value_type(each, "whole") for each in field.message_type.fields))
    if field.is_repeated:
        return pa.list_(
            value_type(field, "part" if field.enum_type and place != "row" else "whole")
        )
    return value_type(field, "part" if field.has_presence and place != "row" else place)


def plain(field, value):
    if field.enum_type:
        named = field.enum_type.values_by_number.get(value)
        return named.name if named else str(value)
    if not (message := field.message_type):
        return value
    if message.name in ("Timestamp", "Duration"):
        return value.seconds * 10**9 + value.nanos
    return value.value if message.name.endswith("Value") else row_of(value)


def row_of(message):
    row = {}
    for field in message.DESCRIPTOR.fields:
        held = getattr(message, field.name)
        if is_map(field):
            row[field.name] = {key: plain(field.message_type.fields[1], held[key]) for key in held}
        elif field.is_repeated:
            row[field.name] = [plain(field, each) for each in held]
        else:
            is_unset = field.has_presence and not message.HasField(field.name)
            row[field.name] = None if is_unset else plain(field, held)
    return row


def from_arrow(scalar):
    if not scalar.is_valid:
        return None
    if isinstance(scalar, pa.MapScalar):
        pairs = {entry[0].as_py(): from_arrow(entry[1]) for entry in scalar.values}
        assert len(pairs) == len(scalar.values)
        return pairs
    if isinstance(scalar, pa.ListScalar):
        return [from_arrow(each) for each in scalar.values]
    if isinstance(scalar, pa.StructScalar):
        return {name: from_arrow(scalar[name]) for name in scalar}
    return (
        scalar.value
        if isinstance(scalar, pa.TimestampScalar | pa.DurationScalar)
        else scalar.as_py()
    )


def spelt_out(schema):
    names = str(pa.dictionary(pa.int32(), pa.string()))
    return [str(each.type).replace(names, "string") for each in schema]


def rows_in(source):
    table = pa.table(source)
    table.validate(full=True)
    return [from_arrow(row) for row in table.to_struct_array()], table


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_table_has_the_values_of_python_protobuf(seed, tmp_path):
    rng = random.Random(seed)
    theirs, ours = make_schema(rng, tmp_path)
    records = [random_record(rng, theirs) for _ in range(12)]
    messages = [theirs.FromString(record) for record in records]
    expected = [row_of(message) for message in messages]
    fields = theirs.DESCRIPTOR.fields
    array = pa.array(records, pa.binary())

    rows, table = rows_in(pbwalk.table(array, type=ours, jobs=1 + seed % 2))
    assert table.schema == pa.schema([(field.name, field_type(field)) for field in fields])
    assert rows == expected

    names = rng.sample([field.name for field in fields], rng.randint(1, len(fields)))
    some = [{name: row[name] for name in names} for row in expected]
    queried = pbwalk.table(array, "{" + ", ".join(names) + "}", type=ours)
    for source in (
        pbwalk.table(array, columns=names, type=ours),
        queried,
        pbwalk.table(array, columns=table.select(names).schema, type=ours),
    ):
        rows, chosen = rows_in(source)
        assert rows == some
        # A query's arrays may hold nulls.
        assert chosen.schema == table.select(names).schema or (
            source is queried and spelt_out(chosen.schema) == spelt_out(table.select(names).schema)
        )

    pbwalk.write_records(tmp_path / "back.tfrecord", table.slice(1), type=ours)
    back = pbwalk.records(tmp_path / "back.tfrecord", type=ours)
    assert [theirs.FromString(each.serialize()) for each in back] == messages[1:]


@pytest.mark.parametrize(
    "counts", [[0], [0, 1, 2], [1, 0], [0, 63], [0, 64], [0] * 3000 + [9], [1, 2, 0] * 1000]
)
def test_other_libraries_read_lists_of_enums(counts, tmp_path):
    (tmp_path / "a.proto").write_text(
        "syntax = 'proto3'; enum E { A = 0; B = 1; } "
        "message In { repeated E all = 1; optional E e = 2; }"
        "message M { repeated E all = 1; In one = 2; repeated In many = 3; }"
    )
    ours = pbwalk.Schema.load(tmp_path / "a.proto").message("M")
    records, expected = [], []
    for count in counts:
        numbers = {"all": [1, 0, 7][:count] + [1] * (count - 3)}
        names = {"all": ["B", "A", "7"][:count] + ["B"] * (count - 3)}
        given, read = (each | {"e": "B" if count % 2 else None} for each in (numbers, names))
        records.append(ours.from_dict(numbers | {"one": given, "many": [given] * count}))
        expected.append(names | {"one": read, "many": [read] * count})
    table = pbwalk.table(pa.array([each.serialize() for each in records]), type=ours)
    assert rows_in(table)[0] == expected
    assert duckdb.connect().from_arrow(table).to_arrow_table().to_pylist() == expected
    assert pl.DataFrame(table).to_dicts() == expected
