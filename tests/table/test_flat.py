"""Types that a hint lays flat."""

import io
import struct

import pbwalk
import pyarrow as pa
import pytest

from tests.support.cli import ROOT, SAMPLES

EXAMPLE = pbwalk.Schema.builtin().message("tensorflow.Example")
KINDS = {int: "int64_list", float: "float_list", bytes: "bytes_list"}


def example(**features):
    made = {
        name: {KINDS[type(each[0])]: {"value": each}} if each else {}
        for name, each in features.items()
    }
    return EXAMPLE.from_dict({"features": {"feature": made}}).serialize()


def file_of(path, records):
    path.write_bytes(b"".join(struct.pack("<I", len(each)) + each for each in records))
    return path


class Pipe:
    def __init__(self, path):
        self.read = io.BytesIO(path.read_bytes()).read


def read(source, columns=None, **options):
    table = pa.table(pbwalk.table(source, None, columns, type=EXAMPLE, framing="u32le", **options))
    table.validate(full=True)
    return table


def test_a_column_for_each_feature(tmp_path):
    records = [
        example(n=[1], name=[b"a"], f=[0.5, 2.0], raw=[b"a"]),
        example(name=[b"b"], f=[1.0], raw=[b"\xff"], none=[]),
        example(n=[1]) + example(n=[-3], f=[0.25] * 40),
        b"",
    ]
    table = read(file_of(tmp_path / "a", records))
    assert table.schema == pa.schema(
        {
            "f": pa.list_(pa.float32()),
            "n": pa.int64(),
            "name": pa.string(),
            "none": pa.null(),
            "raw": pa.binary(),
        }
    )
    assert table.to_pydict() == {
        "f": [[0.5, 2.0], [1.0], [0.25] * 40, None],
        "n": [1, None, -3, None],
        "name": ["a", "b", None, None],
        "none": [None] * 4,
        "raw": [b"a", b"\xff", None, None],
    }


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    ("last", "advice", "row"),
    [
        ({"n": [1], "late": [2.5]}, "*,late:list<float>", {"n": 1, "late": [2.5]}),
        ({"n": [1, 2]}, "*,n:list<int64>", {"n": [1, 2]}),
        ({"n": [0.5]}, "*,n:double", {"n": 0.5}),
    ],
)
def test_a_file_gets_a_first_pass_and_a_pipe_advice(tmp_path, jobs, last, advice, row):
    path = file_of(tmp_path / "a", [example(n=[1])] * 140_000 + [example(**last)])
    found = read(path, jobs=jobs).slice(140_000).to_pylist()
    assert found == [row | ({"late": 2.5} if "late" in row else {})]
    with pytest.raises(pa.ArrowInvalid, match="row 140001 ") as raised:
        read(Pipe(path), jobs=jobs)
    assert f'columns="{advice}"' in str(raised.value)
    assert read(Pipe(path), advice, jobs=jobs).slice(140_000).to_pylist() == [row]


def test_named_columns(tmp_path):
    path = file_of(
        tmp_path / "a", [example(n=[1], **{"a,b": [b"x"]})] * 70_000 + [example(late=[2])]
    )
    assert read(path, ["late", "a,b"]).slice(69_999).to_pydict() == {
        "late": [None, 2],
        "a,b": ["x", None],
    }
    with pytest.warns(UserWarning, match='no row has a value for "absent"') as warned:
        table = read(path, {"n": "bool", "late": "int64", "absent": "float"})
    assert table.to_pylist()[0] == {"n": True, "late": None, "absent": None} and len(warned) == 1
    with pytest.raises(pbwalk.NotFoundError, match='no row has "lat"; did you mean "late"'):
        read(path, ["lat"])


def test_a_feature_may_have_the_name_of_the_field_that_holds_it(tmp_path):
    path = file_of(tmp_path / "a", [example(features=[1.0, 2.0])])
    whole = read(path)
    assert whole.to_pydict() == {"features": [[1.0, 2.0]]}
    for columns in ["features", "*,features:list<float>", whole.schema]:
        assert read(path, columns) == whole


def test_a_path_through_a_map_of_messages(tmp_path):
    path = file_of(tmp_path / "a", [example(**{"a.b": [1, 2]}), b""])
    assert read(path, "features.feature.a.b.int64_list.value")[0].to_pylist() == [[1, 2], None]


def test_features_of_two_kinds_are_refused(tmp_path):
    with pytest.raises(pbwalk.WrongTypeError, match=r"(?s)record 2.*n:json"):
        read(file_of(tmp_path / "a", [example(n=[1]), example(n=[b"a"])]))


@pytest.mark.parametrize("name", ["trees.tfrecord", "clicks_sequence.tfrecord"])
def test_samples_come_back_from_their_tables(name, tmp_path):
    records = pbwalk.records(SAMPLES / name)
    table = pa.table(pbwalk.table(SAMPLES / name))
    pbwalk.write_records(tmp_path / name, table, type=records.type)
    assert pa.table(pbwalk.table(tmp_path / name, type=records.type)) == table
    assert table.num_rows == len(list(records))


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_events(version):
    path = SAMPLES / f"events.out.tfevents.train.{version}"
    expected = []
    for event in pbwalk.records(path):
        for value in event.summary.value:
            number = value.simple_value if "simple_value" in value else None
            if "tensor" in value and value.tensor.dtype == 1 and not value.tensor.tensor_shape.dim:
                content = value.tensor.tensor_content
                number = struct.unpack("<f", content)[0] if content else value.tensor.float_val[0]
            expected.append(
                {
                    "wall_time": event.wall_time,
                    "step": event.step,
                    "tag": value.tag,
                    "value": number,
                }
            )
    assert any(row["value"] for row in expected)
    assert pa.table(pbwalk.table(path)).to_pylist() == expected
    later = pa.table(pbwalk.table(path, "select(.step > 1)", ["step"]))
    assert later["step"].to_pylist() == [row["step"] for row in expected if row["step"] > 1]


def test_a_hint_for_another_schema(tmp_path):
    (tmp_path / "h.txtpb").write_text(
        "format_version: 1 type {name: 'shop.Order' flat {spread: 'labels'}}"
    )
    order = pbwalk.Schema.load(ROOT / "tests/table/shop.proto", hints=tmp_path / "h.txtpb").message(
        "Order"
    )
    source = pa.array([order.from_dict({"id": 1, "labels": {"zone": "b"}}).serialize(), b""])
    table = pa.table(pbwalk.table(source, type=order))
    assert "labels" not in table.column_names
    assert table.select(["id", "zone"]).to_pydict() == {"id": [1, 0], "zone": ["b", None]}
    with pytest.raises(pbwalk.WrongTypeError, match="name of a field"):
        pbwalk.table(pa.array([order.from_dict({"labels": {"id": "b"}}).serialize()]), type=order)
