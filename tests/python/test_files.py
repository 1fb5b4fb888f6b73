"""Files, records and queries from Python, beside the onnx package."""

import doctest
import errno
import gzip
import json
import pickle
import re
import shutil
import sys
import typing

import numpy
import onnx
import pbwalk
import pytest

from tests.support.cli import ROOT, SAMPLES
from tests.support.cli import pbwalk as command

MODEL = SAMPLES / "control_flow.onnx"
TREES = SAMPLES / "trees.tfrecord"
LABEL = '.features.feature["label"].int64_list.value[0]'


def test_reading_and_editing_agree_with_onnx(tmp_path):
    path = shutil.copyfile(MODEL, tmp_path / "model.onnx")
    ours, theirs = pbwalk.load(path), onnx.load(path)
    nodes = [(node.op_type, list(node.input)) for node in theirs.graph.node]
    assert [(node.op_type, node.input) for node in ours.graph.node] == nodes
    assert list(map(tuple, ours.query(".graph.node[] | [.op_type, .input]"))) == nodes
    spliced = ours.edited(".graph.node[0].name = $name", name="x")
    ours.graph.node[0].name = theirs.graph.node[0].name = "x"
    ours.save(path)
    assert path.read_bytes() == spliced.serialize() == theirs.SerializeToString()
    for format in "json", "text":
        ours.save(tmp_path / "saved", format=format, compression="gzip")
        assert pbwalk.loads((tmp_path / "saved").read_bytes(), type=ours.descriptor) == ours


@pytest.mark.parametrize("name", ["low_precision.onnx", "mlp_external.onnx"])
def test_tensors_agree_with_onnx(name, tmp_path):
    for path in SAMPLES.glob(name + "*"):  # External data must not be behind a link.
        shutil.copyfile(path, tmp_path / path.name)
    tensors = pbwalk.load(tmp_path / name).graph.initializer
    for ours, theirs in zip(tensors, onnx.load(tmp_path / name).graph.initializer, strict=True):
        array, expected = ours.to_numpy(), onnx.numpy_helper.to_array(theirs)
        assert numpy.array_equal(array, expected.astype(array.dtype))
        assert array.dtype == expected.dtype or expected.dtype.isbuiltin == 2


def test_a_raw_tensor_is_not_copied_and_strings_are_objects():
    tensor_type = pbwalk.Schema.builtin("onnx").message("TensorProto")
    wire = onnx.numpy_helper.from_array(numpy.eye(3)).SerializeToString()
    assert numpy.shares_memory(tensor_type.parse(wire).to_numpy(), numpy.frombuffer(wire, "u1"))
    strings = tensor_type.new(dims=[1, 2], data_type="STRING", string_data=[b"a", b""])
    assert strings.to_numpy().tolist() == [[b"a", b""]]


def test_hinted_bytes_read_as_a_message_that_can_be_put_back():
    graph = pbwalk.load(SAMPLES / "convnet.meta")
    plain = graph.collection_def["trainable_variables"].bytes_list.value
    hinted = graph.with_hints().collection_def["trainable_variables"].bytes_list.value
    assert b"conv1/weights:0" in plain[0] and hinted[0].variable_name == "conv1/weights:0"
    with pytest.raises(pbwalk.Error, match="read-only"):
        hinted[0].variable_name = "renamed"
    variable = hinted[0].copy()
    variable.variable_name = "renamed"
    hinted[0] = variable
    assert plain[0].startswith(b"\n\x07renamed") and hinted[0] == variable


def test_query_results_are_native_and_errors_come_in_order():
    model = pbwalk.load(MODEL)
    shape = '{a: [null, true, 1.5, -1, "s", $v], e: .graph.input[0].type.tensor_type.elem_type}'
    result = next(model.query(shape, v={"k": [1]}))
    assert result["a"] == [None, True, 1.5, -1, "s", {"k": [1]}] and result["e"].name
    graph = next(model.query(".graph"))
    graph.name = "a copy"
    assert model.graph.name != "a copy"
    assert list(model.query("range(20000) | tostring")) == list(map(str, range(20000)))
    results = model.query('1, error("stop")')
    assert next(results) == 1
    with pytest.raises(pbwalk.Error, match="stop"):
        next(results)
    with pytest.raises(pbwalk.NotFoundError, match='did you mean "graph"') as caught:
        model.query("1,\n.grap")
    assert caught.value.line == 2
    results = model.query("range(100000)")
    next(results)
    model.doc_string = "edited"
    with pytest.raises(pbwalk.Error) as caught:
        list(results)
    assert caught.value.status == "stale"


@pytest.mark.parametrize("framing", ["tfrecord", "delimited", "grpc", "lines"])
def test_records_round_trip(framing, tmp_path):
    labels = [int(line) for line in command("query", LABEL, TREES).split()]
    examples = list(pbwalk.records(TREES))
    assert [e.features.feature["label"].int64_list.value[0] for e in examples] == labels
    pbwalk.write_records(tmp_path / "out", examples, framing=framing, compression="gzip")
    options = {"type": "tensorflow.Example", "framing": framing}
    assert list(pbwalk.records(tmp_path / "out", **options)) == examples
    assert list(pbwalk.records(tmp_path / "out", **options).query(LABEL)) == labels


def test_saving_goes_by_the_name_and_warns_of_what_is_left_behind(tmp_path):
    model = pbwalk.load(MODEL)
    for name, start in ("m.JSON", b'{"irVersion"'), ("m.pbtxt", b"ir_version: "), ("m", b"\x08"):
        model.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    model.graph.set_unknown_fields(b"\x98\x06\x01")
    with pytest.warns(UserWarning, match="1 unknown field, first in .graph"):
        pbwalk.write_records(tmp_path / "lines", [model], framing="lines")
    with pytest.warns(UserWarning, match="mlp_external.onnx.data"):
        pbwalk.load(SAMPLES / "mlp_external.onnx").save(tmp_path / "moved.onnx")


def test_saving_over_external_data_is_refused(tmp_path):
    for path in SAMPLES.glob("mlp_external.onnx*"):
        shutil.copyfile(path, tmp_path / path.name)
    data = tmp_path / "mlp_external.onnx.data"
    with pytest.raises(pbwalk.Error, match="would destroy"):
        pbwalk.load(tmp_path / "mlp_external.onnx").save(data)
    assert data.read_bytes() == (SAMPLES / data.name).read_bytes()


def test_a_failed_write_leaves_the_file(tmp_path):
    def failing():
        yield next(pbwalk.records(TREES))
        raise ZeroDivisionError

    (tmp_path / "out").write_text("before")
    for messages, kind in (failing(), ZeroDivisionError), ([1], TypeError):
        with pytest.raises(kind):
            pbwalk.write_records(tmp_path / "out", messages)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]


def test_errors_have_positions(tmp_path):
    corrupt = bytearray(TREES.read_bytes())
    corrupt[-10] ^= 1
    path = tmp_path / "bad.tfrecord"
    path.write_bytes(corrupt)
    with pytest.raises(pbwalk.DataError) as caught:
        list(pbwalk.records(path))
    assert (caught.value.file, caught.value.record) == (str(path), 20)
    with pytest.warns(UserWarning, match="record 20"):
        assert len(list(pbwalk.records(path, skip_corrupt=True).query(LABEL))) == 19
    with pytest.raises(pbwalk.DataError) as caught:
        _ = pbwalk.loads(MODEL.read_bytes()[:300], type="onnx.ModelProto").graph
    assert caught.value.offset == 300 and caught.value.path.startswith(".graph")
    with pytest.raises(OSError, match="absent"):
        pbwalk.load(tmp_path / "absent")
    with pytest.raises(pbwalk.Error, match="deeper than 2"):
        pbwalk.load(MODEL, limits=pbwalk.Limits(max_depth=2)).to_dict()
    with pytest.raises(pbwalk.Error) as caught:
        pbwalk.Schema.from_source({"x.proto": 'syntax = "proto3";\nmessage M { Gone g = 1; }'})
    assert (caught.value.file, caught.value.line, caught.value.column) == ("x.proto", 2, 13)


def test_a_schema_is_loaded_from_files(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/part.proto").write_text('syntax = "proto3"; message Part { int32 n = 1; }')
    (tmp_path / "top.proto").write_text(
        'syntax = "proto3"; import "part.proto"; message Top { Part part = 1; }'
    )
    (tmp_path / "data").write_bytes(b"\n\x02\x08\x05")
    schema = pbwalk.Schema.load([tmp_path / "top.proto"], include=[tmp_path, tmp_path / "lib"])
    assert pbwalk.load(tmp_path / "data", schema=schema, type="Top").part.n == 5
    assert pbwalk.loads(b"\x08\x05", schema=tmp_path / "lib/part.proto", type="Part").n == 5


def test_closed_records_raise_as_files_do():
    with pbwalk.records(TREES) as examples:
        labels = examples.query(LABEL)
    for use in lambda: next(examples), lambda: list(labels), lambda: examples.query(LABEL):
        with pytest.raises(ValueError, match="closed"):
            use()


def test_what_is_written_follows_the_name(tmp_path):
    examples = list(pbwalk.records(TREES))
    for name in "out", "out.tfrecord.gz", "out.jsonl", "out.json":
        pbwalk.write_records(tmp_path / name, examples)
        assert list(pbwalk.records(tmp_path / name, type=examples[0].descriptor)) == examples
    assert (tmp_path / "out").read_bytes() == TREES.read_bytes()
    assert gzip.decompress((tmp_path / "out.tfrecord.gz").read_bytes()) == TREES.read_bytes()
    assert len(list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))) == 20
    examples[0].save(tmp_path / "one.tfrecord")
    assert TREES.read_bytes().startswith((tmp_path / "one.tfrecord").read_bytes())
    for options in {}, {"framing": "lines"}:
        with pytest.raises(pbwalk.Error, match="framing|lines"):
            pbwalk.write_records(tmp_path / "out.txtpb", examples, **options)
    with pytest.raises(pbwalk.WrongTypeError, match='record 21 is of type "onnx.ModelProto"'):
        pbwalk.write_records(tmp_path / "mixed", [*examples, pbwalk.load(MODEL)])


def test_loads_borrows_its_bytes():
    wire = onnx.numpy_helper.from_array(numpy.eye(3)).SerializeToString()
    references = sys.getrefcount(wire)
    array = pbwalk.loads(wire, type="onnx.TensorProto").to_numpy()
    assert numpy.shares_memory(array, numpy.frombuffer(wire, "u1"))
    del array
    with pytest.raises(pbwalk.NotFoundError):
        pbwalk.loads(wire, type="Absent")
    assert sys.getrefcount(wire) == references


def test_errors_speak_python(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        pbwalk.load(tmp_path / "absent")
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert isinstance(error, pbwalk.FileError) and str(error) == str(caught.value)
        assert (error.errno, error.filename) == (errno.ENOENT, str(tmp_path / "absent"))
    with pytest.raises(pbwalk.Error, match=r"; Limits\(max_depth=\) raises"):
        pbwalk.load(MODEL, limits=pbwalk.Limits(max_depth=2)).to_text()
    pbwalk.write_records(tmp_path / "out", pbwalk.records(TREES), framing="delimited")
    with pytest.raises(pbwalk.Error, match='framing="delimited"'):
        pbwalk.load(tmp_path / "out")
    assert pbwalk.load(MODEL, limits=None, hints=None) == pbwalk.load(MODEL)
    for limits, kind in (pbwalk.Limits(max_depth=-1), ValueError), ({"max_depth": 1}, TypeError):
        with pytest.raises(kind, match="limit"):
            pbwalk.load(MODEL, limits=limits)


def test_a_result_may_not_be_nested_without_end():
    with pytest.raises(pbwalk.Error) as caught:
        next(pbwalk.load(MODEL).query("reduce range(300000) as $i (0; [.])"))
    assert caught.value.status == "limit"


def test_compiled_queries_and_variables():
    model = pbwalk.load(MODEL)
    assert model.edited(pbwalk.Query('.doc_string = "x"')).doc_string == "x"
    assert len(list(pbwalk.Query(LABEL).run(pbwalk.records(TREES)))) == 20
    with pytest.raises(TypeError, match="Message or Records"):
        pbwalk.Query(".").run([model])
    node = model.graph.node[0]
    given = [numpy.int64(2**62 + 1), numpy.arange(2), node.input]
    assert next(model.query("$v", v=given)) == [2**62 + 1, [0, 1], list(node.input)]
    assert model.edited(".graph = $graph", graph=model.graph) == model
    node.set_unknown_fields(b"\x98\x06\x01")
    for value, words in (b"x", "base64"), (node, "unknown fields"), (object(), "object"):
        with pytest.raises(pbwalk.WrongTypeError, match=words):
            model.query("$v", v=value)


def test_the_manual_prints_what_it_says(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES, tmp_path / "samples", copy_function=shutil.copyfile))
    blocks = re.findall(r"```pycon\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    page = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, "python.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(page)
    assert attempted and not failed


@pytest.mark.parametrize("alias", ["Format", "Framing", "Compression"])
def test_annotations_list_the_librarys_names(alias):
    names = pbwalk._core.names[alias.lower()]
    assert ["auto", *typing.get_args(getattr(pbwalk._sources, alias))] == names


@pytest.fixture
def many_trees(tmp_path):
    (tmp_path / "many.tfrecord").write_bytes(TREES.read_bytes() * 200)
    return tmp_path / "many.tfrecord"


def test_jobs_give_the_records_and_results_of_one_thread(many_trees):
    assert list(pbwalk.records(many_trees, jobs=3)) == list(pbwalk.records(many_trees))
    for expression in f"{{label: {LABEL}, all: [.]}}", "[., inputs] | length":
        one, many = (pbwalk.records(many_trees, jobs=n).query(expression) for n in (1, 3))
        assert list(many) == list(one)


def test_with_jobs_a_loop_goes_on_past_a_bad_record(many_trees):
    data = many_trees.read_bytes()
    many_trees.write_bytes(data[:700_000] + b"!" + data[700_001:])

    def outcomes(jobs):
        records = pbwalk.records(many_trees, jobs=jobs)
        while True:
            try:
                yield next(records)
            except pbwalk.Error as error:
                yield str(error)
            except StopIteration:
                return

    expected = list(outcomes(1))
    assert list(outcomes(3)) == expected and any(isinstance(each, str) for each in expected[:-1])


def test_with_jobs_a_query_without_end_can_be_left(many_trees):
    with pbwalk.records(many_trees, jobs=3) as records:
        results = records.query("repeat(.)")
        assert next(results) == next(pbwalk.records(TREES))
        with pytest.raises(ValueError, match="one loop or one query"):
            next(records)
    with pytest.raises(ValueError, match="closed"):
        list(results)
    with pytest.raises(pbwalk.Error, match="at least 1"):
        pbwalk.records(many_trees, jobs=0)


def test_a_file_that_changed_since_it_was_loaded_is_not_replaced(tmp_path, monkeypatch):
    path = shutil.copyfile(MODEL, tmp_path / "model.onnx")
    monkeypatch.chdir(tmp_path)
    mine, theirs = pbwalk.load("model.onnx"), pbwalk.load(path)
    monkeypatch.chdir("/")
    for name in "a", "b":
        theirs.edited(".producer_name = $name", name=name).save(path)
    with pytest.raises(pbwalk.Error, match="has changed since it was read"):
        mine.copy().save(path)
    assert onnx.load(path).producer_name == "b"
    mine.save(tmp_path / "other.onnx")


def test_a_query_takes_the_options_of_the_command(tmp_path, capfd):
    (tmp_path / "old.proto").write_text(
        'syntax = "proto2"; import "google/protobuf/duration.proto"; message Old {'
        "optional int32 size = 1 [default = 5]; optional google.protobuf.Duration wait = 2; }"
    )
    old = pbwalk.loads(b'{"wait": "3s"}', schema=tmp_path / "old.proto", type="Old")
    with pytest.warns(UserWarning, match=r"Query\(\.\.\., unset_as_default=True\)"):
        assert list(old.query(".size == 5")) == [False]
    with pytest.warns(UserWarning, match="unset_as_default"):
        assert old.edited("select(.size == 5)") is None
    assert list(pbwalk.Query(".size == 5", unset_as_default=True).run(old)) == [True]
    assert list(pbwalk.Query(".", unwrap=True).run(old)) == [{"wait": "3s"}]
    assert list(pbwalk.Query("$ENV | debug", environment={"A": "b"}, log=True).run(old)) == [
        {"A": "b"}
    ]
    assert capfd.readouterr().err == '["DEBUG:",{"A":"b"}]\n'
    with pytest.raises(pbwalk.Error, match="environment"):
        pbwalk.Query("$ENV")


def test_wrappers(tmp_path):
    trees = list(pbwalk.records(TREES))
    topic = tmp_path / "topic.zst"
    pbwalk.write_records(topic, trees, format="base64", envelope="k8s:v1")
    with pytest.raises(pbwalk.Error, match='format="base64" and framing="lines"'):
        pbwalk.records(topic)
    assert list(pbwalk.records(topic, format="base64", framing="lines")) == trees
    header = b"\0\0\0\0\7\0"
    assert pbwalk.loads(header + b"\x08\5", type="VersionDef", envelope=6).producer == 5
    unchecked = b"\2" + bytes(11) + b"\x08\5" + bytes(4)
    assert pbwalk.loads(unchecked, type="VersionDef", no_checksums=True).producer == 5


def test_saving_in_place_does_not_strip_an_envelope(tmp_path):
    path = tmp_path / "object"
    meta = b"\n\2v1\x12\x0aVersionDef"
    content = b"k8s\0\n\x10" + meta + b'\x12\2\x08\5\x1a\0"\0'
    path.write_bytes(content)
    message = pbwalk.load(path, type="VersionDef")
    with pytest.raises(pbwalk.Error, match="would lose its envelopes"):
        message.save(path)
    message.save(path, envelope="k8s:v1")
    assert path.read_bytes() == content
    message.save(path, envelope="none")
    assert path.read_bytes() == b"\x08\5"


@pytest.mark.parametrize("jobs", [1, 2])
def test_writing_in_place_does_not_drop_records_of_other_types(tmp_path, jobs):
    path, schema = tmp_path / "topic", tmp_path / "a.proto"
    schema.write_text("message A {} message B {}")
    content = b"\6\0\0\0\0\7\0" + b"\7\0\0\0\0\7\2\2"
    path.write_bytes(content)
    read = pbwalk.records(
        path, schema=schema, type="A", framing="delimited", envelope="confluent", jobs=jobs
    )
    with pytest.warns(match="another type"), pytest.raises(pbwalk.Error, match="of other types"):
        pbwalk.write_records(path, read, framing="delimited", envelope="confluent:7")
    assert path.read_bytes() == content


def test_a_message_is_not_saved_over_its_schema(tmp_path):
    sources = {"a.proto": 'import "b.proto"; message A {}', "b.proto": "message B {}"}
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    message = pbwalk.loads(b"", schema=tmp_path / "a.proto", type="A")
    for name, text in sources.items():
        with pytest.raises(pbwalk.Error, match="would destroy it"):
            message.save(tmp_path / name)
        with pytest.raises(pbwalk.Error, match="would destroy it"):
            pbwalk.write_records(tmp_path / name, [message])
        assert (tmp_path / name).read_text() == text


def test_a_set_that_describes_itself_is_saved_in_place(tmp_path):
    path = tmp_path / "set.binpb"
    (tmp_path / "a.proto").write_text('import "google/protobuf/descriptor.proto";')
    command("compile", "-I", tmp_path, "a.proto", "--include_imports", "-o", path)
    before = path.read_bytes()
    pbwalk.load(path, schema=path, type="FileDescriptorSet").save(path)
    assert path.read_bytes() == before


def test_without_a_schema(tmp_path):
    theirs = onnx.load(MODEL)
    ours = pbwalk.loads(MODEL.read_bytes(), no_schema=True)
    assert [node.f4 for node in ours.f7.f1] == [node.op_type for node in theirs.graph.node]
    (tmp_path / "guess.proto").write_text(pbwalk.infer([MODEL]))
    assert pbwalk.load(MODEL, schema=tmp_path / "guess.proto", type="Root").f1 == theirs.ir_version
    assert len(list(pbwalk.records(TREES, no_schema=True, mmap=False))) == 20


def test_a_folder_is_compiled_as_far_as_it_is_needed(tmp_path):
    (tmp_path / "a.proto").write_text('import "gone.proto"; message A { optional Kind kind = 1; }')
    (tmp_path / "b.proto").write_text("message B {}")
    (tmp_path / "c.proto").write_text("message {")
    (tmp_path / "a.bin").write_bytes(b"\x08\2")
    schema = pbwalk.Schema.load(tmp_path, needed="B")
    assert [each.full_name for each in schema.messages] == ["B"]
    with pytest.raises(pbwalk.Error, match="allow_missing_imports=True"):
        schema.message("A")
    with pytest.warns(match="gone.proto"):
        a = pbwalk.load(tmp_path / "a.bin", schema=tmp_path, type="A", allow_missing_imports=True)
    assert a.kind == 2
