"""What a file is, from its name and its content."""

import gzip
import io
import re
import struct
import zipfile
import zlib

import pytest

from tests.records.records import FRAMINGS, SCHEMA, field, item
from tests.support.cli import SAMPLES, failure, pbwalk, run

TYPES = {
    "control_flow.onnx": "onnx.ModelProto",
    "low_precision.onnx": "onnx.ModelProto",
    "mlp_external.onnx": "onnx.ModelProto",
    "classifier_savedmodel/saved_model.pb": "tensorflow.SavedModel",
    "convnet_savedmodel_text/saved_model.pbtxt": "tensorflow.SavedModel",
    "convnet.meta": "tensorflow.MetaGraphDef",
    "convnet_frozen.pb": "tensorflow.GraphDef",
    "convnet_frozen.pbtxt": "tensorflow.GraphDef",
    "trees.tfrecord": "tensorflow.Example",
    "trees.tfrecord.gz": "tensorflow.Example",
    "trees.tfrecord.zlib": "tensorflow.Example",
    "clicks_sequence.tfrecord": "tensorflow.SequenceExample",
    "events.out.tfevents.train.v1": "tensorflow.Event",
    "events.out.tfevents.train.v2": "tensorflow.Event",
}
MODEL = (SAMPLES / "control_flow.onnx").read_bytes()
SAVED_MODEL = (SAMPLES / "classifier_savedmodel/saved_model.pb").read_bytes()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def detect(*arguments, **options):
    """The type that `check` reports, and standard error."""
    result = run("check", *arguments, **options)
    found = re.search(r"\(([\w.]+)[,)].*\n$", result.stdout.decode())
    return found and found[1], result.stderr.decode()


@pytest.mark.parametrize("name", TYPES)
def test_samples_with_and_without_their_names_and_as_json(name):
    assert detect(SAMPLES / name) == (TYPES[name], "")
    assert detect(stdin=(SAMPLES / name).read_bytes()) == (TYPES[name], "")
    assert detect(stdin=pbwalk("convert", SAMPLES / name, "--to", "json")) == (TYPES[name], "")


@pytest.mark.parametrize("name", [name for name in TYPES if not name.endswith("txt")])
def test_a_cut_file_without_a_name_is_a_cut_file_of_its_type(name):
    data = (SAMPLES / name).read_bytes()
    result = run("check", stdin=data[: len(data) * 2 // 3 + 1])
    assert result.returncode == 1
    assert TYPES[name] in result.stdout.decode() and b"cut" in result.stdout


def test_a_name_decides_where_too_little_is_left(folder):
    (folder / "MODEL.ONNX").write_bytes(MODEL[:5])
    assert detect("MODEL.ONNX") == ("onnx.ModelProto", "")


def test_a_damaged_first_header_is_still_a_tfrecord():
    data = bytearray((SAMPLES / "trees.tfrecord").read_bytes())
    data[9] ^= 1
    assert "1 fault (tensorflow.Example, 20 records)" in pbwalk(
        "check", stdin=bytes(data), status=1
    )


def test_folders(folder):
    for name in "classifier_savedmodel", "convnet_savedmodel_text/":
        assert detect(f"{SAMPLES}/{name}")[0] == "tensorflow.SavedModel"
    assert "this is a folder" in failure("check", folder)


def test_a_misleading_name_or_type_gets_a_warning(folder):
    (folder / "model.onnx").write_bytes(SAVED_MODEL)
    found, warning = detect("model.onnx")
    assert found == "tensorflow.SavedModel" and "onnx.ModelProto" in warning and found in warning
    found, warning = detect("-t", "onnx.ModelProto", stdin=SAVED_MODEL)
    assert found == "onnx.ModelProto" and 'did you mean --type "tensorflow.SavedModel"?' in warning
    found, warning = detect("-t", "tensorflow.Example", SAMPLES / "clicks_sequence.tfrecord")
    assert found == "tensorflow.Example" and "tensorflow.SequenceExample" in warning


ONE_OF_EACH = {kind: name for name, kind in reversed(TYPES.items())}


@pytest.mark.parametrize("actual", ONE_OF_EACH)
def test_no_root_type_passes_for_another(actual):
    data = (SAMPLES / ONE_OF_EACH[actual]).read_bytes()
    others = ["onnx.TensorProto", "onnx.SequenceProto", "onnx.OptionalProto"]
    others += ["tensorflow.FingerprintDef", "google.protobuf.FileDescriptorSet"]
    silent = [
        given
        for given in [*ONE_OF_EACH, *others]
        if f'did you mean --type "{actual}"' not in detect("-t", given, stdin=data)[1]
    ]
    assert silent == [actual]


def test_a_meta_graph_named_like_a_frozen_graph(folder):
    (folder / "frozen_model.pb").write_bytes((SAMPLES / "convnet.meta").read_bytes())
    found, warning = detect("frozen_model.pb")
    assert found == "tensorflow.MetaGraphDef" and "the name suggests" in warning


def test_empty_records_do_not_hide_the_type():
    data = FRAMINGS["tfrecord"](b"") * 100 + (SAMPLES / "trees.tfrecord").read_bytes()
    assert detect(stdin=data) == ("tensorflow.Example", "")


def test_general_endings_say_nothing_of_type_or_format(folder):
    (folder / "a.pb").write_bytes(MODEL)
    (folder / "b.pb").write_bytes((SAMPLES / "convnet_frozen.pbtxt").read_bytes())
    assert detect("a.pb") == ("onnx.ModelProto", "")
    assert detect("b.pb") == ("tensorflow.GraphDef", "")


def test_a_model_of_a_newer_revision():
    assert detect(stdin=MODEL + field(900, b"new") * 3) == ("onnx.ModelProto", "")


def test_types_of_a_given_schema(folder):
    (folder / "shop.proto").write_text(
        SCHEMA + "message Order { Item item = 1; fixed32 day = 2; }"
        "message Tag { string name = 1; uint64 uses = 2; }"
    )
    order = field(1, item("nail", 3)) + b"\x15\1\0\0\0"
    assert detect("-s", "shop.proto", stdin=order) == ("shop.Order", "")
    assert detect("-s", "shop.proto", stdin='name: "a" uses: 2') == ("shop.Tag", "")
    error = failure("check", "-s", "shop.proto", stdin=item("nail", 3))
    assert '"shop.Item", "shop.Tag"' in error and "--type" in error and "Order" not in error
    error = failure("check", "-s", "shop.proto", stdin=field(77, b"a"))
    assert "--type" in error and "--schema" not in error


@pytest.mark.parametrize(
    ("name", "message", "expected"),
    [
        ("a.bin", 'name: "a" id: 3', "Job"),  # Also a tensor, and several other imported types.
        ("a.tfrecord", "version: 3", "Stamp"),
        ("a.bin", 'name: "a" model { ir_version: 3 }', "Job"),
    ],
)
def test_imported_schemas_do_not_hide_the_users_types(folder, name, message, expected):
    (folder / "my.proto").write_text(
        """syntax = "proto3"; package my; option optimize_for = LITE_RUNTIME;
        import "onnx/onnx-ml.proto"; import "google/protobuf/descriptor.proto";
        import "tensorflow/core/example/example.proto";
        import "tensorflow/core/example/feature.proto";
        message Job { string name = 1; int64 id = 2; onnx.ModelProto model = 3; }
        message Stamp { int64 version = 1; }
        message Row { tensorflow.Features row = 1; }"""
    )
    own = ["-s", "my.proto"]
    framing = ["--to-framing", "tfrecord" if name.endswith("record") else "single"]
    pbwalk("convert", *own, "-t", expected, "--to", "binary", *framing, "-o", name, stdin=message)
    assert detect(*own, name) == (f"my.{expected}", "")
    assert detect(*own, stdin=MODEL) == ("onnx.ModelProto", "")
    graph = pbwalk("query", ".graph", "--to", "binary", "-o", "graph.bin", stdin=MODEL)
    assert (graph, detect(*own, "graph.bin")) == ("", ("onnx.GraphProto", ""))
    error = failure("check", *own, SAMPLES / "trees.tfrecord")
    assert '"my.Row"' in error and '"tensorflow.Example"' in error


def test_little_content_is_not_taken_for_a_type_that_no_file_holds(folder):
    (folder / "model.onnx").write_bytes(b"\x08\x07")
    assert detect("model.onnx") == ("onnx.ModelProto", "")


def test_a_log_with_only_its_heading():
    heading = b"\x09" + struct.pack("<d", 1.5) + field(3, b"brain.Event:2")
    assert detect(stdin=FRAMINGS["tfrecord"](heading)) == ("tensorflow.Event", "")


def test_a_sequence_of_tensors_is_no_tensor():
    tensor = b"\x08\x01\x10\x01" + field(9, bytes(4))
    start = field(1, b"x") + b"\x10\x01" + field(3, tensor)
    assert detect(stdin=start + field(3, tensor)) == ("onnx.SequenceProto", "")
    assert '"onnx.SequenceProto", "onnx.OptionalProto"' in failure("check", stdin=start)


def test_external_data_is_not_named_like_a_model():
    assert "ModelProto" not in run("check", SAMPLES / "mlp_external.onnx.data").stderr.decode()


def test_content_that_fits_nothing():
    error = failure("check", stdin=field(77, b"a") + field(78, b"b"))
    assert "fits no known type" in error and "--schema" in error
    assert "not protobuf" in failure("query", ".", stdin=b"\x89PNG\r\n\x1a\n" + bytes(20))


@pytest.mark.parametrize("framing", ["delimited", "grpc"])
def test_an_unmarked_framing_is_suggested(framing):
    data = FRAMINGS[framing](MODEL) * 2
    assert f"--framing {framing}" in failure("check", stdin=data)
    assert f"--framing {framing}" in failure("show", "-t", "onnx.ModelProto", stdin=data)
    assert detect("--framing", framing, stdin=data) == ("onnx.ModelProto", "")


def test_text_headers_give_schema_and_type(folder):
    (folder / "protos").mkdir()
    (folder / "data").mkdir()
    (folder / "protos/shop.proto").write_text(SCHEMA + "message Twin { string name = 1; }")
    header = "# proto-file: protos/shop.proto\r\n# proto-message: Twin\r\n"
    (folder / "data/a.txtpb").write_text(header + 'name: "a"\r\n')
    assert detect(folder / "data/a.txtpb", cwd="/") == ("shop.Twin", "")
    assert detect("data/a.txtpb", "-t", "Item") == ("shop.Item", "")
    assert "elsewhere/shop.proto" in failure("check", stdin=header.replace("protos", "elsewhere"))
    builtin = "# proto-file: not/here.proto\n# proto-message: tensorflow.VersionDef\nproducer: 1"
    assert detect(stdin=builtin) == ("tensorflow.VersionDef", "")
    assert failure("check", stdin=builtin.replace("Def", "Deg")).startswith("<stdin>:2:18: ")


def a_zip():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("config.json", "{}")
    return content.getvalue()


FOREIGN = {
    "empty": b"",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    "HTML": b"\r\n<!DOCTYPE html>\n<html><body>404</body></html>\n",
    "zip": a_zip(),
    "HDF5": b"\x89HDF\r\n\x1a\n" + bytes(100),
    "safetensors": struct.pack("<Q", 56)
    + b'{"w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}  '
    + bytes(4),
    "TFLite": b"\x1c\0\0\0TFL3" + bytes(40),
}


@pytest.mark.parametrize("cause", FOREIGN)
def test_files_of_other_kinds_are_named(folder, cause):
    (folder / "model.onnx").write_bytes(FOREIGN[cause])
    assert cause in failure("query", ".", "model.onnx")
    assert cause in failure("query", ".", stdin=gzip.compress(FOREIGN[cause]))
    assert cause in run("query", ".", "-t", "onnx.ModelProto", "model.onnx").stderr.decode()
    assert cause in pbwalk("check", "model.onnx", status=1)


def test_a_signature_inside_a_valid_message_is_no_signature():
    assert detect("-t", "onnx.ModelProto", stdin=b"\x08\x07\x12\x04TFL3" + field(7, b"")) == (
        "onnx.ModelProto",
        "",
    )


def test_an_empty_shard_has_no_records(folder):
    (folder / "train.tfrecord-00001-of-00002").touch()
    result = run("query", ".features", "train.tfrecord-00001-of-00002")
    assert (result.returncode, result.stdout) == (0, b"") and b"empty" in result.stderr


LIST_OF_EXAMPLES = field(1, field(1, field(1, field(1, b"k") + field(2, field(1, field(1, b"v"))))))


@pytest.mark.parametrize(
    "record",
    [LIST_OF_EXAMPLES, item("nail", 3), b"\x08\x07\x10\x01", field(1, b"a") * 3 + field(70, b"b")],
    ids=["nested", "item", "numbers", "strings"],
)
def test_no_implausible_type_is_named(record):
    for data in record, FRAMINGS["tfrecord"](record) * 5:
        found, error = detect(stdin=data)
        assert found is None
        assert "fits no known type; give its schema with --schema" in error


def test_records_of_serialized_tensors():
    tensor = b"\x08\x01" + field(2, field(2, b"\x08\x02")) + field(4, bytes(8))
    assert detect(stdin=FRAMINGS["tfrecord"](tensor) * 3) == ("tensorflow.TensorProto", "")
    assert detect(stdin=tensor) == ("tensorflow.TensorProto", "")


@pytest.mark.parametrize("parts", ['[ { name: "x" } ]', "[<count: 1>, {}]", "[]", "[ # None.\n]"])
def test_a_list_of_messages_needs_no_colon(folder, parts):
    (folder / "shop.proto").write_text(SCHEMA + "message Tag { string name = 1; }")
    assert detect("-s", "shop.proto", stdin=f'name: "a"\nparts {parts}\n') == ("shop.Item", "")


def test_a_header_of_zeros_is_no_stream(folder):
    (folder / "shop.proto").write_text(SCHEMA)
    error = failure("query", ".", "-s", "shop.proto", "-t", "Item", stdin=bytes(6) + b"\2\x10\1")
    assert "looks like" not in error


@pytest.mark.parametrize("bits", range(9, 16))
@pytest.mark.parametrize("level", [0, 1, 6])
def test_zlib_with_any_window(folder, bits, level):
    packer = zlib.compressobj(level, wbits=bits)
    data = packer.compress((SAMPLES / "trees.tfrecord").read_bytes()) + packer.flush()
    (folder / "packed").write_bytes(data)
    assert "ok (tensorflow.Example, 20 records)" in pbwalk("check", "packed")
    assert "ok (tensorflow.Example, 20 records)" in pbwalk("check", stdin=data)
    assert "cut" in pbwalk("check", stdin=data[: len(data) // 2], status=1)


@pytest.mark.parametrize("size", [3, 100, 5000, 400_000])
def test_a_message_that_starts_like_zlib(folder, size):
    (folder / "m.proto").write_text('syntax = "proto3"; message M { int32 a = 1; string s = 2; }')
    command = ["query", "-s", "m.proto", "-t", "M", "-c", "[.a, (.s | length)]"]
    for letter in b"abcxyz019 ":
        (folder / "m.bin").write_bytes(b"\x08\x1d" + field(2, bytes([letter]) * size))
        assert pbwalk(*command, "m.bin") == f"[29,{size}]\n"
