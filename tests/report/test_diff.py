"""pbwalk diff."""

import base64
import json
import random
import shutil

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from tests.support.cli import ROOT, SAMPLES, failure, pbwalk, run

HERE = ROOT / "tests/report"
SHOP = ["-s", HERE / "shop.proto", "--hints", HERE / "shop.txtpb", "-t", "Shop"]


@pytest.fixture
def diff(tmp_path):
    """The lines for two shops given as JSON, or for two lists of them."""

    def compare(a, b, *options):
        paths = []
        for name, content in [("a", a), ("b", b)]:
            is_stream = isinstance(content, list)
            paths.append(tmp_path / f"{name}.{'jsonl' if is_stream else 'json'}")
            records = content if is_stream else [content]
            paths[-1].write_text("".join(json.dumps(record) + "\n" for record in records))
        result = run("diff", *SHOP, *paths, *options)
        text = result.stdout.decode()
        found = json.loads(text) if "json" in options else text.splitlines()
        assert result.returncode == bool(found), result.stderr
        return found

    return compare


def items(*ids):
    return [{"id": str(each), "note": f"about {each}"} for each in ids]


def b64(data):
    return base64.b64encode(data).decode()


def packed(name, **fields):
    return {"extra": {"@type": f"x/shop.{name}", **fields}}


CASES = [
    ({"name": "a"}, {"name": "b"}, ['.name: "a" -> "b"']),
    ({}, {"name": "\x1b[m"}, ['.name: "" -> "\\u001b[m"']),
    ({}, {"rating": 0}, [".rating: added 0.0"]),
    ({"rating": "NaN"}, {"rating": "NaN", "name": "b"}, ['.name: "" -> "b"']),
    ({"rating": 0.0}, {"rating": -0.0}, [".rating: 0.0 -> -0.0"]),
    ({"branch": {}}, {}, [".branch: removed {}"]),
    ({"numbers": [2**62]}, {"numbers": [2**62 + 1]}, [f".numbers[0]: {2**62} -> {2**62 + 1}"]),
    ({"numbers": [2, 3]}, {"numbers": [3, 2]}, [".numbers: [2, 3] -> [3, 2]"]),
    ({"words": list("abc")}, {"words": list("axbc")}, ['.words[1]: added "x"']),
    (
        {"by_name": {"a": {"count": 1}, "b": {}}, "by_number": {"-1": "x"}},
        {"by_name": {"c": {}, "a": {"count": 2}}, "by_number": {"-1": "y"}},
        [
            '.by_name["a"].count: 1 -> 2',
            '.by_name["b"]: removed {}',
            '.by_name["c"]: added {}',
            '.by_number["-1"]: "x" -> "y"',
        ],
    ),
    (
        {"items": items(1, 2, 3)},
        {"items": [*items(0, 1), {**items(2)[0], "count": 5}]},
        [
            '.items[0]: added { id: "0", note: "about 0" }',
            ".items[1].count: 0 -> 5",
            '.items[2]: removed { id: "3", note: "about 3" }',
        ],
    ),
    (
        {"items": items(1, 2, 3)},
        {"items": items(2, 3, 1)},
        [".items: 1 element moved; [0] -> [2]"],
    ),
    (
        {"tags": [{"label": "a", "weight": 1}, {"label": "b", "weight": 2}]},
        {"tags": [{"label": "b", "weight": 1}]},
        ['.tags[0]: removed { label: "a", weight: 1 }', '.tags[1].weight: 2 -> 1  # "b"'],
    ),
    (packed("Item", count=1), packed("Item", count=2), [".extra.count: 1 -> 2"]),
    (
        packed("Item"),
        packed("Tag"),
        [".extra: { [x/shop.Item] {} } -> { [x/shop.Tag] {} }"],
    ),
    ({"sealed": b64(b"\n\1a")}, {"sealed": b64(b"\n\1b")}, ['.sealed.name: "a" -> "b"']),
    (
        {"sealed": b64(b"\n\1a")},
        {"sealed": b64(b"Z\1\n")},  # Whole records, but the one inside is cut.
        ['.sealed: b"\\x0a\\x01a" -> b"Z\\x01\\x0a"'],
    ),
    (
        {"sealed": b64(b"\xf8\1\1\xf0\1\5")},
        {"sealed": b64(b"\xf0\1\5\xf8\1\2")},
        [".sealed | unknown_fields: field 31: 1 -> 2"],
    ),
    (
        {"blob": b64(b"a" * 999)},
        {"blob": b64(b"a" * 500 + b"bb" + b"a" * 497)},
        ['.blob: 2 of 999 bytes differ; first at byte 500: ...b"aaaaaaaa"... -> ...b"bbaaaaaa"...'],
    ),
    (
        {"numbers": list(range(1000))},
        {"numbers": [n + 2 * (n % 100 == 7) for n in range(1000)]},
        [
            ".numbers: 10 of 1,000 elements differ, by at most 2; "
            "[7] 7 -> 9, [107] 107 -> 109, [207] 207 -> 209, ..."
        ],
    ),
    (
        [{"name": "a"}, {"name": "b"}],
        [{"rating": 1}, {"name": "a"}, {"name": "c"}],
        ["[inputs][0]: added { rating: 1.0 }", '[inputs][1].name: "b" -> "c"'],
    ),
]


@pytest.mark.parametrize(("a", "b", "expected"), CASES)
def test_each_difference_is_a_line_and_an_object_led_by_a_query(diff, tmp_path, a, b, expected):
    assert diff(a, b) == expected
    found = diff(a, b, "--to", "json")
    assert [each["path"] for each in found] == [line.split(": ")[0] for line in expected]
    for each in found:
        side = "new" if each["kind"] == "added" else "old"
        path = next(tmp_path.glob("b.*" if side == "new" else "a.*"))
        slurp = ["-n"] if isinstance(a, list) else []
        value = json.loads(pbwalk("query", *slurp, each["path"], path, *SHOP))
        if side in each and each["path"] != ".sealed":
            assert value == each[side]


def test_formats_and_the_order_of_maps_do_not_count():
    assert pbwalk("diff", SAMPLES / "convnet_frozen.pb", SAMPLES / "convnet_frozen.pbtxt") == ""
    assert pbwalk("diff", SAMPLES / "trees.tfrecord", SAMPLES / "trees.tfrecord.gz") == ""


@pytest.mark.parametrize("seed", range(6))
def test_applying_the_differences_to_a_gives_b_and_takes_no_more_than_the_edits(diff, seed):
    generator = random.Random(seed)
    alphabet = [2, 10, 10**6][seed % 3]
    a = [generator.randrange(alphabet) for _ in range(1500)]
    b = list(a)
    for step in range(30):
        at = generator.randrange(len(b))
        b[at : at + (step % 3 > 0)] = [generator.randrange(alphabet)] * (step % 4 > 0)
    for field, wrap in [("words", str), ("items", lambda n: {"count": n + 1})]:
        old, new = list(map(wrap, a)), list(map(wrap, b))
        found = diff({field: old}, {field: new}, "--full", "--to", "json")
        assert len(found) <= 2 * 30
        added = {}
        for each in found:
            index = int(each["path"].split("[")[1].split("]")[0])
            if each["kind"] == "added":
                added[index] = each["new"]
            elif each["kind"] == "removed":
                old[index] = None
            else:
                old[index] = each["new"] if field == "words" else {"count": each["new"]}
        patched = [each for each in old if each is not None]
        for index in sorted(added):
            patched.insert(index, added[index])
        assert patched == new


def test_records_stay_aligned_beyond_the_window(diff):
    a = [{"name": str(n)} for n in range(5000)]
    b = [*a[:10], *[{"rating": n} for n in range(3)], *a[10:1030], *a[1031:], {"words": ["z"]}]
    assert [line.split(" {")[0] for line in diff(a, b)] == [
        "[inputs][10]: added",
        "[inputs][11]: added",
        "[inputs][12]: added",
        "[inputs][1030]: removed",
        "[inputs][5002]: added",
    ]
    assert diff(a, b, "--limit", "10") == []


def test_a_long_list_gets_a_count_after_its_first_differences(diff):
    a, b = ({"items": [{"id": str(n), "count": k} for n in range(250)]} for k in (1, 2))
    lines = diff(a, b)
    assert lines[100:] == [".items: 150 more differences: 150 changed; --full lists them"]
    assert len(diff(a, b, "--full")) == 250


def test_a_key_pairs_elements_in_any_order(diff):
    a = {"items": [{"id": "x", "count": 1}, {"id": "y", "count": 2}, {"id": "y", "count": 3}]}
    assert diff(a, {"items": a["items"][::-1]}, "--key", "id") == []
    b = {"items": [*a["items"][1:], {"id": "x", "count": 9}]}
    assert diff(a, b, "--key", "Item.id") == ['.items[0].count: 1 -> 9  # "x"']
    assert diff(a, b, "--key", "id", "--to", "json")[0]["new_path"] == ".items[2].count"


def test_tolerances(diff):
    a, b = {"reals": [1, 1000], "numbers": [1]}, {"reals": [1.01, 1001], "numbers": [1]}
    assert diff(a, b, "--tolerance", "0.1") == [".reals[1]: 1000.0 -> 1001.0"]
    assert diff(a, b, "--relative-tolerance", "1e-3") == [".reals[0]: 1.0 -> 1.01"]
    assert diff(a, b, "--tolerance", "1") == []
    assert diff({"numbers": [1]}, {"numbers": [2]}, "--tolerance", "5") == [".numbers[0]: 1 -> 2"]
    assert len(diff({"rating": "NaN"}, {"rating": 1}, "--tolerance", "inf")) == 1
    noisy = [{"price": n + 0.001} for n in range(1, 99)]
    exact = [{"price": n} for n in range(1, 99)]
    noisy.insert(40, {"price": -1})
    assert diff({"items": exact}, {"items": noisy}, "--tolerance", "0.01") == [
        ".items[40]: added { price: -1.0 }"
    ]


@pytest.mark.parametrize(
    ("path", "left"),
    [
        (".items", "kn"),
        (".items[].note", "kn"),
        (".items.note", "kn"),
        (".items[1]", "0kn"),
        ('.by_name["k\\u00e9"].note', "01n"),
        (".byName[]", "01n"),
        ("note", "n"),
        ("..note", "n"),
        (".. | .note?", "n"),
        (".branch.name", "01k"),
    ],
)
def test_ignored_paths(diff, path, left):
    a, b = (
        {
            "items": [{"id": "0", "note": text}, {"id": "1", "note": text}],
            "by_name": {"ké": {"note": text}},
            "branch": {"name": text},
        }
        for text in "ab"
    )
    names = {"0": ".items[0].note", "1": ".items[1].note", "k": '.by_name["ké"].note'}
    expected = [names.get(each, ".branch.name") + ': "a" -> "b"' for each in left]
    assert diff(a, b, "--ignore", path) == expected


@pytest.mark.parametrize(
    ("a", "b", "path", "count"),
    [
        (items(1, 2), items(9, 1, 2), ".items[0]", 0),
        (items(9, 1, 2), items(1, 2), ".items[0]", 0),
        (items(1, 2), items(1, 9, 2), ".items[1]", 0),
        (items(1, 2), items(1, 2, 9), ".items[2]", 0),
        (items(1, 2), items(9, 2), ".items[0]", 0),
        (items(1, 2), items(9, 1, 2), ".items[1]", 1),
        (items(1, 2, 3), items(9, 1, 2), ".items[0]", 1),
    ],
)
def test_an_ignored_index_is_that_of_the_aligned_lists(diff, tmp_path, a, b, path, count):
    assert len(diff({"items": a}, {"items": b}, "--ignore", path)) == count
    files = [tmp_path / "a.json", tmp_path / "b.json"]
    pbwalk("diff", "-q", *SHOP, *files, "--ignore", path, status=count)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--ignore", ".graph.nod"], 'did you mean "node"?'),
        (["--ignore", "doc_strin"], 'did you mean "doc_string"?'),
        (["--ignore", ".graph.node[-1]"], '--ignore:1:13: expected "]"'),
        (["--ignore", ".ir_version.x"], "has nothing inside it"),
        (["--key", "nme"], 'did you mean "name"?'),
        (["--tolerance", "-1"], "takes a number"),
    ],
)
def test_an_option_that_cannot_work_is_refused(options, message):
    model = SAMPLES / "control_flow.onnx"
    assert message in failure("diff", model, model, *options)


def test_other_types_and_damage_are_errors_not_differences(tmp_path):
    model = SAMPLES / "control_flow.onnx"
    assert "cannot compare" in failure("diff", model, SAMPLES / "convnet_frozen.pb")
    cut = tmp_path / "cut.onnx"
    cut.write_bytes(model.read_bytes()[:500])
    assert "cut short" in failure("diff", cut, cut)
    assert pbwalk("diff", "-q", model, SAMPLES / "low_precision.onnx", status=1) == ""


@pytest.mark.parametrize("dtype", [np.float16, np.float64, np.int8, np.complex64])
def test_tensors_tell_how_many_elements_differ_and_by_how_much(tmp_path, dtype):
    generator = np.random.default_rng(3)
    a = (generator.normal(size=(30, 40)) * 20).astype(dtype)
    noise = generator.normal(size=a.shape) * (generator.random(a.shape) < 0.1) * 5
    b = (a + noise * (1 + 2j if dtype == np.complex64 else 1)).astype(dtype)
    for name, array in [("a", a), ("b", b)]:
        graph = helper.make_graph([], "g", [], [], [numpy_helper.from_array(array, "w")])
        onnx.save(helper.make_model(graph), tmp_path / f"{name}.onnx")
    files = [tmp_path / "a.onnx", tmp_path / "b.onnx"]
    (found,) = json.loads(pbwalk("diff", *files, "--to", "json", status=1))
    apart = np.abs(a.astype(complex) - b.astype(complex))
    assert found["path"] == ".graph.initializer[0] | elements"
    assert found["changed"] == np.count_nonzero(apart)
    assert found["max_difference"] == pytest.approx(apart.max(), rel=1e-12)
    assert [each["index"] for each in found["first"]] == list(np.flatnonzero(apart)[:3])
    assert f"{found['changed']} of 1,200 elements differ" in pbwalk("diff", *files, status=1)
    assert pbwalk("diff", *files, "--ignore", found["path"]) == ""
    assert pbwalk("diff", *files, "--ignore", "raw_data") == ""


def test_repeated_last_values_are_counted_without_being_read(tmp_path):
    for name, values in [("a", "[1, 2]"), ("b", "[1, 2, 2, 5]")]:
        (tmp_path / f"{name}.txtpb").write_text(
            f"dtype: DT_FLOAT tensor_shape {{ dim {{ size: {10**15} }} }} float_val: {values}"
        )
    files = sorted(tmp_path.iterdir())
    assert pbwalk("diff", *files, "-t", "tensorflow.TensorProto", status=1).startswith(
        f". | elements: {10**15 - 3:,} of {10**15:,} elements differ, by at most 3; [3] 2.0 -> 5.0"
    )


def test_nan_does_not_hide_the_largest_finite_difference(tmp_path):
    for name, values in [("a", "[nan, 1, inf]"), ("b", "[1, 3, -inf]")]:
        (tmp_path / f"{name}.txtpb").write_text(f"dims: 3 data_type: 1 float_data: {values}")
    command = ["diff", *sorted(tmp_path.iterdir()), "-t", "onnx.TensorProto"]
    assert "2 by infinity or NaN and the rest by at most 2;" in pbwalk(*command, status=1)
    (found,) = json.loads(pbwalk(*command, "--to", "json", status=1))
    assert (found["changed"], found["non_finite"], found["max_difference"]) == (3, 2, 2)


# ---- Records that pair up by a key, and options without effect ----


@pytest.fixture
def diff_items(tmp_path):
    """The finished diff of two streams of items."""

    def compare(a, b, *options):
        for name, records in [("a", a), ("b", b)]:
            (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
        paths = tmp_path / "a.jsonl", tmp_path / "b.jsonl"
        return run("diff", *SHOP[:-1], "Item", *paths, *options)

    return compare


def test_records_pair_up_by_key_at_any_distance(diff_items):
    a = items(*range(5000))
    b = items(*random.Random(1).sample(range(5000), 5000))
    result = diff_items(a, b, "--key", "id")
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    b = [each for each in b if each["id"] != "4000"] + items("new")
    place = [each["id"] for each in b].index("7")
    b[place]["note"] = "other"
    found = json.loads(diff_items(a, b, "--key", "id", "--to", "json").stdout)
    assert sorted((each["kind"], each["path"], each.get("new_path")) for each in found) == [
        ("added", "[inputs][4999]", None),
        ("changed", "[inputs][7].note", f"[inputs][{place}].note"),
        ("removed", "[inputs][4000]", None),
    ]
    assert diff_items(a, b, "--key", "id", "-q").returncode == 1


def test_records_with_one_key_or_none(diff_items):
    a = [{"id": "k", "note": "1"}, {"id": "k", "note": "2"}, {"note": "3"}, {}]
    assert diff_items(a, a[::-1], "--key", "id").returncode == 0
    assert diff_items(a, a + a[:1], "--key", "id").stdout.startswith(b"[inputs][4]: added")
    a, b = items(1, 2), [{"id": "2", "note": "about 1"}, {"id": "1", "note": "about 2"}]
    assert diff_items(a, b, "--key", "id", "--ignore", "id").stdout.count(b".note") == 2


def test_only_records_that_are_out_of_step_are_kept(diff_items):
    a = items(*range(30000))
    options = ["--key", "id", "--max-memory", "1M"]
    assert diff_items(a, items("new") + a, *options).stdout.startswith(b"[inputs][0]: added")
    assert b"--max-memory raises" in diff_items(a, a[::-1], *options).stderr


def test_a_key_or_a_path_without_effect_is_reported(tmp_path):
    (tmp_path / "m.proto").write_text(
        'syntax = "proto3"; message Part { int32 id = 1; int32 size = 2; }'
        "message Box { repeated Part parts = 1; }"
        "message M { int32 own = 1; Box box = 2; map<string, int32> tags = 3; }"
    )

    def warnings(a, b, *options):
        (tmp_path / "a.txtpb").write_text(a)
        (tmp_path / "b.txtpb").write_text(b)
        result = run("diff", "-s", "m.proto", "-tM", "a.txtpb", "b.txtpb", *options, cwd=tmp_path)
        assert result.returncode < 2
        return result.stderr.decode()

    box, other = "box { parts { id: 1 } }", "box { parts { id: 2 } }"
    tag = 'tags { key: "k" value: 1 } tags { key: "l" value: 1 }'
    assert warnings(box, box, "--key", "id", "--ignore", "own") == ""
    assert warnings(box, other, "--key", "id") == ""
    assert '--key: "own" has no effect: no list or stream' in warnings(box, box, "--key", "own")
    assert '"size" has no effect' in warnings(box, other, "--key", "id", "--key", "size")
    assert '--key: "id" has no effect' in warnings("own: 1", "own: 2", "--key", "id")
    assert warnings(tag, "", "--ignore", '.tags["k"]') == ""
    assert '--ignore: ".tags.K" has no effect' in warnings(tag, "", "--ignore", ".tags.K")


# ---- The other files of a folder ----


def test_the_variables_and_assets_of_saved_models(tmp_path):
    a, b = tmp_path / "a", tmp_path / "b"
    for copy in a, b:
        shutil.copytree(SAMPLES / "classifier_savedmodel", copy, copy_function=shutil.copyfile)
        (copy / "variables/big").write_bytes(bytes(200_000))
    assert pbwalk("diff", a, f"{b}/") == ""
    (b / "variables/big").write_bytes(bytes(70_000) + b"x")
    (b / "assets/words").mkdir(parents=True)
    (b / "assets/words/en.txt").write_text("a\n")
    assert pbwalk("diff", a, b, status=1).splitlines() == [
        "variables/big: the files differ from byte 70000; 200,000 bytes -> 70,001 bytes",
        "assets/words/en.txt: added 2 bytes",
    ]
    assert json.loads(pbwalk("diff", b, a, "--to", "json", status=1)) == [
        {
            "path": "variables/big",
            "kind": "file",
            "old_count": 70001,
            "new_count": 200000,
            "offset": 70000,
        },
        {"path": "assets/words/en.txt", "kind": "file", "old_count": 2},
    ]
    assert pbwalk("diff", "-q", a, b, status=1) == ""
    assert pbwalk("diff", a / "saved_model.pb", b / "saved_model.pb") == ""
    assert '"variables/" is not compared' in failure("diff", a, b / "saved_model.pb", status=0)
