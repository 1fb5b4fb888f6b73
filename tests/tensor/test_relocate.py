"""Weights move out of a model and back in, and onnx loads the same values."""

import hashlib
import os
import resource
import signal

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.support.cli import SAMPLES, failure, pbwalk, run
from tests.tensor.models import NUMERIC, model_of, patterns, results, save, typed_form


def weight(name, count=1000):
    return numpy_helper.from_array(np.random.default_rng(count).random(count, np.float32), name)


def entries(tensor):
    return {entry.key: entry.value for entry in tensor.external_data}


def stored(path):
    return onnx.load(path, load_external_data=False).graph.initializer


def loaded(path):
    """The model with its data, less the `data_location` that onnx.load leaves set."""
    text = str(onnx.load(path))
    return [line for line in text.splitlines() if "data_location: DEFAULT" not in line]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def convert(*arguments, **options):
    result = run("convert", *arguments, **options)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize("is_typed", [False, True])
def test_every_type_moves_out_aligned_and_back(tmp_path, is_typed):
    arrays = [np.resize(patterns(name), 4099) for name in NUMERIC]
    raw = [numpy_helper.from_array(array) for array in arrays]
    tensors = list(map(typed_form, NUMERIC, raw)) if is_typed else raw
    source = save(tmp_path / "in.onnx", *tensors)
    convert(source, "--external-data", "w.bin", "-o", tmp_path / "out.onnx")
    for tensor in stored(tmp_path / "out.onnx"):
        assert entries(tensor)["location"] == "w.bin" and int(entries(tensor)["offset"]) % 4096 == 0
        assert len(tensor.ListFields()) == 4
    for tensor, old in zip(
        onnx.load(tmp_path / "out.onnx").graph.initializer, tensors, strict=True
    ):
        np.testing.assert_array_equal(
            *(numpy_helper.to_array(each).astype(np.complex128) for each in (tensor, old))
        )
    convert(tmp_path / "out.onnx", "--inline-data", "-o", tmp_path / "back.onnx")
    assert pbwalk("diff", source, tmp_path / "back.onnx") == ""
    assert is_typed or (tmp_path / "back.onnx").read_bytes() == source.read_bytes()


def test_only_what_onnx_will_load_is_moved(tmp_path):
    def graph(name):
        constant = helper.make_node("Constant", [], [name], value=weight(f"{name} constant"))
        return helper.make_graph([constant], name, [], [], [weight(f"{name} weight")])

    def branch(name):
        return helper.make_node("If", ["c"], [name], then_branch=graph(name))

    model = helper.make_model(graph("main"))
    strings = numpy_helper.from_array(np.array(["text"] * 1000, object))
    model.graph.initializer.extend([weight("small", 255), weight("large", 256), strings])
    model.graph.node.append(branch("branch"))
    places = numpy_helper.from_array(np.arange(1000))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(weight("s"), places, [2000]))
    model.functions.add(node=[branch("function")]).attribute_proto.add(t=weight("default"))
    model.training_info.add(algorithm=graph("training"))
    (tmp_path / "in.onnx").write_bytes(model.SerializeToString())
    convert("in.onnx", "--external-data", "w.bin", "-o", "out.onnx", cwd=tmp_path)
    assert loaded(tmp_path / "out.onnx") == loaded(tmp_path / "in.onnx")
    moved = results('find("TensorProto") | select(.data_location).name', tmp_path / "out.onnx")
    assert sorted(moved) == [
        *("branch constant", "branch weight", "function constant", "large"),
        *("main constant", "main weight"),
    ]


def test_records_that_merge_are_one_tensor(tmp_path):
    def record(number, payload):
        return bytes([number << 3 | 2, len(payload) & 127 | 128, len(payload) >> 7]) + payload

    halves = [
        TensorProto(data_type=1, dims=[600], float_data=[1] * 300),
        TensorProto(float_data=[2] * 300),
    ]
    attribute = b"".join(record(5, half.SerializeToString()) for half in halves)
    first = model_of([weight("w")]).SerializeToString()
    (tmp_path / "in.onnx").write_bytes(first + record(7, record(1, record(5, attribute))))
    convert(tmp_path / "in.onnx", "--external-data", "w.bin", "-o", tmp_path / "out.onnx")
    graph = onnx.load(tmp_path / "out.onnx").graph
    assert numpy_helper.to_array(graph.node[0].attribute[0].t).tolist() == [1] * 300 + [2] * 300
    assert graph.initializer[0].raw_data == weight("w").raw_data
    assert (tmp_path / "out.onnx").stat().st_size < 300


@pytest.fixture
def model(tmp_path):
    """One that onnx saved with its data in w.bin."""
    path = tmp_path / "m.onnx"
    tensors = [weight("tiny", 3), weight("a"), weight("b", 3000)]
    onnx.save(
        model_of(tensors), path, save_as_external_data=True, location="w.bin", size_threshold=0
    )
    return path


@pytest.mark.parametrize(
    ("given", "location"), [("x.bin", "x.bin"), ("out/x.bin", "x.bin"), ("sub/x.bin", "sub/x.bin")]
)
def test_the_file_is_in_the_outputs_folder(model, given, location):
    (model.parent / "out/sub").mkdir(parents=True)
    convert(model, "--external-data", given, "-o", "out/m.onnx", cwd=model.parent)
    assert entries(stored(model.parent / "out/m.onnx")[1])["location"] == location
    assert loaded(model.parent / "out/m.onnx") == loaded(model)


@pytest.mark.parametrize("option", [["--external-data", "w.bin"], ["--inline-data"]])
def test_a_model_is_replaced_with_its_data(model, option):
    before = loaded(model)
    convert(model, *option, "-o", model)
    assert loaded(model) == before and sorted(contents(model.parent)) == ["m.onnx", "w.bin"]
    assert not stored(model)[0].external_data


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("--external-data w.bin -o new.onnx", "holds the input's external data"),
        ("--inline-data -o w.bin", "holds the input's external data"),
        ("--external-data m.onnx -o new.onnx", "this file is an input"),
        ("--external-data new.onnx -o new.onnx", "two outputs would be this one file"),
        ("--external-data ../x.bin -o new.onnx", "must be a file in the model's folder"),
        ("--external-data none/x.bin -o new.onnx", "must be a file in the model's folder"),
        ("--external-data . -o new.onnx", "must be a regular file"),
        ("--external-data link -o m.onnx", "this is a link"),
        ("--external-data x.bin --inline-data -o new.onnx", "--external-data cannot work"),
        ("--inline-data -o new.json", "the output is not binary"),
        ("--inline-data m.onnx", "several inputs"),
        ("--inline-data --no-hints -o new.onnx", "no hint lets a tensor"),
    ],
)
def test_a_refusal_changes_nothing(model, arguments, reason):
    (model.parent / "link").symlink_to("w.bin")
    before = contents(model.parent)
    assert reason in failure("convert", "m.onnx", *arguments.split(), cwd=model.parent)
    assert contents(model.parent) == before


@pytest.mark.parametrize("option", [["--external-data", "w.bin"], ["--inline-data"]])
def test_a_full_disk_leaves_both_files_whole(model, option):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    before = contents(model.parent)
    assert "too large" in failure("convert", model, *option, "-o", model, preexec_fn=limit)
    assert contents(model.parent) == before


def test_data_that_is_cut_or_doubled_is_not_moved(model):
    os.truncate(model.parent / "w.bin", 5000)
    assert ".graph.initializer[2]" in failure("convert", model, "--inline-data", "-o", model)
    both = weight("w")
    both.float_data.append(1)
    save(model, both)
    assert 'in "float_data" too' in failure("convert", model, "--external-data", "x", "-o", model)


def test_two_gibibytes_cannot_be_inlined(tmp_path):
    tensor = TensorProto(data_type=TensorProto.UINT8, dims=[2**30], data_location=1)
    tensor.external_data.add(key="location", value="w.bin")
    with open(tmp_path / "w.bin", "wb") as file:
        file.truncate(2**30)
    path = save(tmp_path / "m.onnx", tensor, tensor)
    assert "2 GiB" in failure("convert", path, "--inline-data", "-o", tmp_path / "in.onnx")
    assert not (tmp_path / "in.onnx").exists()


def test_an_option_without_effect_is_reported(tmp_path):
    for option in [["--inline-data"], ["--external-data", "w.bin"]]:
        result = run("convert", SAMPLES / "control_flow.onnx", *option, "-o", tmp_path / "m.onnx")
        assert result.returncode == 0 and f"{option[0]} has no effect" in result.stderr.decode()
        assert contents(tmp_path) == {"m.onnx": (SAMPLES / "control_flow.onnx").read_bytes()}


def test_a_layout_of_ones_own(tmp_path):
    (tmp_path / "s.proto").write_text(
        'syntax = "proto3"; message Set { map<string, Wave> waves = 1; } message Wave {'
        " repeated sint32 v = 1; bytes raw = 2; string file = 3; uint64 at = 4; string size = 5; }"
    )
    (tmp_path / "h.txtpb").write_text(
        'format_version: 1 type { name: "Wave" tensor { raw_field: "raw"'
        ' external { location: "file" offset: "at" length: "size" }'
        ' element { type: INT16 field: "v" } } }'
    )
    values = list(range(-300, 300))
    (tmp_path / "s.json").write_text(
        f'{{"waves": {{"a": {{"v": {values}}}, "b": {{"v": {values}}}}}}}'
    )
    typed = ["-s", "s.proto", "--hints", "h.txtpb", "-t", "Set"]
    convert(*typed, "s.json", "--external-data", "d", "-o", "out.pb", cwd=tmp_path)
    assert results(".waves.b", "out.pb", *typed, cwd=tmp_path) == [
        {"file": "d", "at": 4096, "size": "1200"}
    ]
    assert np.fromfile(tmp_path / "d", "<i2", offset=4096).tolist() == values
    convert(*typed, "out.pb", "--inline-data", "-o", "in.pb", cwd=tmp_path)
    assert results(".waves[] | elements", "in.pb", *typed, cwd=tmp_path) == [values] * 2


# ---- Checksums and links ----


def sha1(path):
    return hashlib.sha1(path.read_bytes()).hexdigest()


def test_a_checksum_is_verified_and_kept(model):
    data = model.parent / "w.bin"
    tensors = stored(model)
    tensors[1].external_data.add(key="checksum", value=sha1(data).upper())
    tensors[1].external_data.add(key="note", value="mine")
    save(model, *tensors)
    assert "ok" in pbwalk("check", model)
    convert(model, "--external-data", "x.bin", "-o", model.parent / "x.onnx")
    moved = entries(stored(model.parent / "x.onnx")[1])
    assert (moved["checksum"], moved["note"]) == (sha1(model.parent / "x.bin"), "mine")

    data.write_bytes(data.read_bytes()[:-1] + b"\xff")
    fault = f'.graph.initializer[1]: external data "w.bin" has the SHA-1 {sha1(data)}'
    assert fault in pbwalk("check", model, status=1)
    assert fault in failure("convert", model, "--inline-data", "-o", model)


def test_links_may_lead_into_the_data_root(model):
    cache = model.parent / "cache"
    for folder in ["blobs", "snapshot", "blob"]:
        (cache / folder).mkdir(parents=True)
    expected = results(".graph.initializer[] | stats", model)
    for name in ["m.onnx", "w.bin"]:
        (model.parent / name).rename(cache / "blobs" / name)
        (cache / "snapshot" / name).symlink_to(f"../blobs/{name}")
    linked, root = cache / "snapshot/m.onnx", ["--data-root", cache]
    for query in [[".graph.initializer[] | stats"], ["-n", "inputs.graph.initializer[] | stats"]]:
        assert results(*query, linked, *root) == expected
        assert "--data-root" in failure("query", *query, linked)
        assert "--data-root" in failure("query", *query, linked, "--data-root", cache / "blob")
    assert "--data-root" in pbwalk("check", linked, status=1)
    assert "ok" in pbwalk("check", linked, *root)
    assert "not decoded" not in pbwalk("show", linked, *root)
    convert(linked, "--inline-data", "-o", model, *root)
    assert pbwalk("diff", linked, model, *root) == ""
    assert "data root" in failure("check", linked, "--data-root", cache / "none")


def test_the_data_root_allows_no_path_that_climbs(model):
    (model.parent / "sub").mkdir()
    tensor = stored(model)[1]
    tensor.external_data[0].value = "../w.bin"
    path = save(model.parent / "sub/m.onnx", tensor)
    assert "its path leaves" in pbwalk("check", path, "--data-root", model.parent, status=1)
