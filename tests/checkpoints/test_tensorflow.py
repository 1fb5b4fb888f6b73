"""Checkpoints, summaries and rules, against TensorFlow itself."""

import io
import json
import random
import re

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.checkpoint.sharding.sharding_policies import MaxShardSizePolicy

from tests.support.cli import SAMPLES, failure, pbwalk, run

TYPES = ["float16", "bfloat16", "float32", "float64", "complex64", "complex128", "bool"]
TYPES += [f"{sign}int{bits}" for sign in ["", "u"] for bits in [8, 16, 32, 64]]


def as_npy(path, name):
    query = ["query", "--arg", "name", name, "select(.name == $name)", "--to", "npy", path]
    return np.load(io.BytesIO(pbwalk(*query, binary=True)))


def assert_reads_as_tensorflow(prefix):
    reader, index = tf.train.load_checkpoint(str(prefix)), f"{prefix}.index"
    shapes, types = reader.get_variable_to_shape_map(), reader.get_variable_to_dtype_map()
    rows = pbwalk("query", "[.name, [.shape.dim[].size], (.dtype | tonumber)]", index).splitlines()
    assert list(map(json.loads, rows)) == [
        [name, shapes[name], types[name].as_datatype_enum] for name in sorted(shapes)
    ]
    for name in shapes:
        expected = np.asarray(reader.get_tensor(name), object if types[name] == tf.string else None)
        if types[name] == tf.string:
            query = "select(.name == $name) | elements | map(@hex)"
            actual = json.loads(pbwalk("query", "--arg", "name", name, query, index))
            assert actual == [each.hex() for each in expected.flat]
            continue
        if types[name] == tf.bfloat16:
            expected = expected.astype(np.float32)
        actual = as_npy(index, name)
        assert actual.shape == expected.shape
        assert np.array_equal(actual, expected)
    assert run("check", "--strict", "-q", index).returncode == 0


def test_every_type_and_shape(tmp_path):
    rng = np.random.default_rng(1)
    values = {name: tf.cast(rng.uniform(0, 100, (3, 5)), name) for name in TYPES}
    values |= {
        "scalar": tf.constant(2.5),
        "empty": tf.zeros((0, 4)),
        "large": tf.constant(rng.normal(size=(300, 301))),
        "words": tf.constant([[b"", b"\xff\0"], [b"oak", b"e" * 300]]),
        "no_words": tf.constant([], tf.string),
    }
    variables = {name: tf.Variable(value) for name, value in values.items()}
    assert_reads_as_tensorflow(tf.train.Checkpoint(**variables).write(str(tmp_path / "ckpt")))


@pytest.mark.parametrize("name", ["classifier_savedmodel", "convnet_savedmodel_text"])
def test_the_samples(name):
    assert_reads_as_tensorflow(SAMPLES / name / "variables/variables")


def save(prefix, names, tensors, slices=None):
    tf.raw_ops.SaveV2(
        prefix=str(prefix),
        tensor_names=names,
        shape_and_slices=slices or [""] * len(names),
        tensors=tensors,
    )
    return str(prefix)


def test_several_shards_and_blocks(tmp_path):
    names = [f"layer{i % 7}/{i}/{'weights' * 9}" for i in range(9000)]
    parts = [
        save(tmp_path / f"part{i}", names[i::3], [tf.constant([j]) for j in range(i, 9000, 3)])
        for i in range(3)
    ]
    tf.raw_ops.MergeV2Checkpoints(checkpoint_prefixes=parts, destination_prefix=f"{tmp_path}/all")
    assert (tmp_path / "all.index").stat().st_size > 2 * 262144
    reader = tf.train.load_checkpoint(f"{tmp_path}/all")
    rows = pbwalk("query", "[.name, elements]", tmp_path / "all.index").splitlines()
    assert list(map(json.loads, rows)) == [
        [name, reader.get_tensor(name).tolist()] for name in sorted(names)
    ]


def test_a_variable_in_pieces_counts_once_and_its_pieces_are_read(tmp_path):
    options = tf.train.CheckpointOptions(experimental_sharding_callback=MaxShardSizePolicy(1000))
    checkpoint = tf.train.Checkpoint(w=tf.Variable(tf.reshape(tf.range(1000.0), (100, 10))))
    index = checkpoint.write(str(tmp_path / "ckpt"), options) + ".index"
    assert json.loads(pbwalk("summary", "--to", "json", index))["parameters"] == 1000
    pieces = r'[inputs | select(.name | startswith("\\x00w")) | elements[]] | sort'
    assert json.loads(pbwalk("query", "-n", pieces, index)) == list(range(1000))
    assert '"slices" is set' in failure("query", "elements", index)
    assert run("check", "--strict", "-q", index).returncode == 0


def test_both_find_each_damaged_byte(tmp_path):
    prefix = save(tmp_path / "ckpt", ["n", "s"], [tf.constant([1.0]), tf.constant(["ab", "c"])])
    shard = tmp_path / "ckpt.data-00000-of-00001"
    data = shard.read_bytes()
    for at in range(len(data)):
        shard.write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        with pytest.raises(tf.errors.OpError):
            tf.train.load_variable(prefix, "n" if at < 4 else "s")
        assert "1 fault" in pbwalk("check", f"{prefix}.index", status=1)


def test_two_saved_models_differ_by_their_variables(tmp_path):
    source = SAMPLES / "classifier_savedmodel"
    for name, value in [("a", 1.0), ("b", 3.0)]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "saved_model.pb").write_bytes((source / "saved_model.pb").read_bytes())
        checkpoint = tf.train.Checkpoint(w=tf.Variable([[0.0] * 3, [0.0, 0.0, value]]))
        checkpoint.write(str(tmp_path / name / "variables/variables"))
    printed = pbwalk("diff", tmp_path / "a", tmp_path / "b", status=1)
    assert printed.endswith('[5] 1.0 -> 3.0  # "w/.ATTRIBUTES/VARIABLE_VALUE"\n')
    assert printed.count("\n") == 1
    assert run("check", "--strict", "-q", tmp_path / "a").returncode == 0


def test_composite_signatures():
    v1 = tf.compat.v1
    with tf.Graph().as_default():
        inputs = {
            "ragged": v1.ragged.placeholder(tf.int32, 1, []),
            "sparse": v1.sparse_placeholder(tf.float32, [None, 10]),
        }
        infos = {name: v1.saved_model.build_tensor_info(each) for name, each in inputs.items()}
        meta = v1.train.export_meta_graph()
    meta.signature_def["f"].CopyFrom(v1.saved_model.build_signature_def(infos))
    printed = pbwalk("summary", "-t", "MetaGraphDef", stdin=meta.SerializeToString())
    assert "ragged: RaggedTensorSpec<INT32[?], INT64[?]>\n" in printed
    assert "sparse: sparse FLOAT[?,10]\n" in printed


def test_the_rules_give_the_importers_verdict():
    rng = random.Random(3)
    data = (SAMPLES / "convnet_frozen.pb").read_bytes()
    for _ in range(60):
        graph = tf.compat.v1.GraphDef.FromString(data)
        node, other = rng.sample(list(graph.node), 2)
        kind = rng.randrange(4)
        if kind == 0:
            node.name = rng.choice([other.name, "fresh"])
        elif kind == 1:
            graph.node.remove(node)
        elif kind == 2:
            graph.node[-1].input.append(rng.choice(["^absent", "^image"]))
        else:
            graph.node.reverse()
        try:
            with tf.Graph().as_default():
                tf.import_graph_def(graph)
            status = 0
        except ValueError as error:
            assert re.search("Unknown input node|is not unique", str(error))
            status = 1
        pbwalk(
            "check", "--strict", "-t", "GraphDef", stdin=graph.SerializeToString(), status=status
        )
