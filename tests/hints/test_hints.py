"""An invented schema gets every kind of hint from a file alone."""

import json

import numpy as np
import pytest

from tests.support.cli import SAMPLES, failure, pbwalk, protoc, run

SCHEMA = """syntax = "proto3";
package zoo;
enum Diet { PLANTS = 0; MEAT = 1; }
message Keeper { string name = 1; }
message Grid { int32 cell = 1; repeated int64 sides = 2; bytes raw = 3; }
message Box { repeated bytes items = 1; }
message Shelf { Box box = 1; }
message Animal { string name = 1; uint32 diet = 2; bytes note = 3; bytes keeper = 4;
                 Grid range = 5; }
message Zoo { repeated Animal animals = 1; map<string, Shelf> shelves = 2; }
message Twin { repeated Animal animals = 1; map<string, Shelf> shelves = 2; }
"""

HINTS = """format_version: 1
field { name: "zoo.Animal.diet" enum: "zoo.Diet" }
field { name: "zoo.Animal.note" name: "zoo.Box.items" text: true }
field { name: "zoo.Animal.keeper" message: "zoo.Keeper" }
field { name: "zoo.Zoo.shelves" key: "staff" path: "box.items" message: "zoo.Keeper" }
type { name: "zoo.Animal" key: "name" }
type {
  name: "zoo.Grid"
  tensor {
    type_field: "cell" shape_path: "sides" raw_field: "raw"
    element { name: "short" number: 7 type: INT16 }
  }
}
type { name: "zoo.Twin" root { file_name: "*.twin" } }
type {
  name: "zoo.Zoo"
  root { file_name: "*.ZOO" folder_file: "main.zoo" expect: "animals" }
  summary: '{animals: [.animals[] | [.name, .diet]], shelves: (.shelves | length), none: []}'
}
"""

RANGE = np.array([[1, -2], [300, 4]], "<i2")
LION = (
    r'animals { name: "lion" diet: 1 note: "loud" keeper: "\n\003Kim" '
    + 'range { cell: 7 sides: [2, 2] raw: "'
    + "".join(f"\\{byte:03o}" for byte in RANGE.tobytes())
    + '" } }'
)
ZEBRA = r'animals { name: "zebra" diet: 9 note: "\377" keeper: "\377" }'
SHELVES = r"""
shelves { key: "staff" value { box { items: "\n\003Lee" } } }
shelves { key: "tools" value { box { items: "\n\003Lee" } } }"""


class Zoo:
    def __init__(self, folder):
        self.folder = folder
        (folder / "zoo.proto").write_text(SCHEMA)
        (folder / "zoo.hints").write_text(HINTS)
        self.save("main.zoo", LION + ZEBRA + SHELVES)

    def save(self, name, text):
        data = protoc("zoo.proto", "--encode=zoo.Zoo", stdin=text.encode(), cwd=self.folder)
        (self.folder / name).write_bytes(data)

    def __call__(self, command, *arguments, through=pbwalk, **options):
        shared = ["-s", "zoo.proto", "--hints", "zoo.hints"]
        return through(command, *shared, *arguments, cwd=self.folder, **options)

    def query(self, expression, name="main.zoo"):
        return json.loads(self("query", f"[{expression}]", name))


@pytest.fixture
def zoo(tmp_path):
    return Zoo(tmp_path)


def test_integers_and_bytes_read_as_what_they_hold(zoo):
    assert zoo.query(".animals[].diet") == ["MEAT", 9]
    assert zoo.query(".animals[].note") == ["loud", {"base64": "/w=="}]
    assert zoo.query(".animals[].keeper") == [{"name": "Kim"}, "/w=="]
    assert zoo.query(".shelves[].box.items[]") == [{"name": "Lee"}, "\n\x03Lee"]
    assert zoo.query('.shelves["staff"].box.items[].name') == ["Lee"]
    assert zoo.query(".animals[0].range | elements[]") == RANGE.ravel().tolist()


def test_roots_give_file_names_and_folders(zoo):
    (zoo.folder / "same.twin").write_bytes((zoo.folder / "main.zoo").read_bytes())
    types = [zoo.query("type_name", name) for name in ("main.zoo", "same.twin", ".")]
    assert types == [["zoo.Zoo"], ["zoo.Twin"], ["zoo.Zoo"]]


def test_summary_is_the_hinted_query(zoo):
    assert zoo("summary", "main.zoo").splitlines()[1:] == [
        "  animals          lion   MEAT",
        "                   zebra     9",
        "  shelves          2",
    ]


def test_show_edit_and_diff_honour_them(zoo):
    assert all(word in zoo("show", "main.zoo") for word in ("MEAT", '"Kim"', "300"))
    edit = '.animals[0] |= (.diet = "PLANTS" | .keeper.name = "Sam" | .note = "calm")'
    zoo("edit", edit, "main.zoo", "-o", "edited.zoo")
    changed = LION.replace("diet: 1", "").replace("Kim", "Sam").replace("loud", "calm")
    decoded = [
        protoc("zoo.proto", "--decode=zoo.Zoo", stdin=data, cwd=zoo.folder)
        for data in [
            (zoo.folder / "edited.zoo").read_bytes(),
            protoc(
                "zoo.proto",
                "--encode=zoo.Zoo",
                stdin=(changed + ZEBRA + SHELVES).encode(),
                cwd=zoo.folder,
            ),
        ]
    ]
    assert decoded[0] == decoded[1]

    zoo.save("other.zoo", 'animals { name: "ape" }' + LION.replace("Kim", "Sam") + ZEBRA + SHELVES)
    lines = zoo("diff", "main.zoo", "other.zoo", status=1).splitlines()
    assert len(lines) == 2 and "ape" in lines[0]
    assert ".keeper.name" in lines[1] and '"Sam"' in lines[1]


def test_convert_and_no_hints_leave_values_as_stored():
    model = SAMPLES / "mlp_external.onnx"
    assert (
        json.loads(pbwalk("convert", model, "--to", "json"))["graph"]["initializer"][0]["dataType"]
        == 1
    )
    assert pbwalk("query", "--no-hints", ".graph.initializer[0].data_type", model) == "1\n"


def test_a_users_hint_overrides_a_built_in_one(tmp_path):
    (tmp_path / "h").write_text(
        'format_version: 1 field { name: "tensorflow.AttrValue.s" text: false }'
    )
    query = 'first(.node[].attr["padding"].s | values)'
    graph = SAMPLES / "convnet_frozen.pb"
    assert pbwalk("query", query, graph) == '"SAME"\n'
    assert pbwalk("query", "--hints", tmp_path / "h", query, graph) == '"U0FNRQ=="\n'
    assert (
        run("query", "--hints", tmp_path / "h", ".ir_version", SAMPLES / "mlp_external.onnx").stderr
        == b""
    )


def test_a_file_saved_on_windows_reads_the_same(zoo):
    (zoo.folder / "zoo.hints").write_bytes(
        b"\xef\xbb\xbf" + HINTS.replace("\n", "\r\n\r\n").encode()
    )
    assert zoo.query(".animals[0].diet") == ["MEAT"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("format_version: 1", "", 'zoo.hints:1:1: a hints file needs the line "format_version: 1"'),
        (
            "format_version: 1",
            "format_version: 2 novel: 1",
            "1:1: these hints have format version 2",
        ),
        ("enum:", "enmu:", '2:33: pbwalk.FieldHint has no field "enmu"; did you mean "enum"?'),
        (
            "Animal.diet",
            "Animal.name",
            "2:16: this hint needs an integer field, but zoo.Animal.name",
        ),
        ("Animal.keeper", "Animal.diet", "this hint needs a bytes field"),
        ('key: "name"', 'key: "range"', "6:33: zoo.Animal.range cannot be a key"),
        ("Zoo.shelves", "Zoo.animals", "5:16: this hint needs a map with string keys"),
        ('"sides"', '"sdies"', "sdies"),
        ("| length", "| lenght", "lenght"),
        ('name: "zoo.Animal.diet"', "", "2:17: a field hint needs a name"),
        ('name: "zoo.Animal" ', "", "6:14: a type hint needs a name"),
    ],
)
def test_a_hint_that_does_not_fit_is_an_error(zoo, old, new, expected):
    (zoo.folder / "zoo.hints").write_text(HINTS.replace(old, new))
    assert expected in zoo("summary", "main.zoo", through=failure)


def test_a_missing_name_is_skipped_with_a_warning(zoo):
    (zoo.folder / "zoo.hints").write_text(HINTS.replace("Animal.diet", "Animal.deit"))
    result = zoo("query", ".animals[0].diet", "main.zoo", through=run)
    assert result.stdout == b"1\n"
    assert (
        b'zoo.hints:2:27: hint skipped: zoo.Animal has no field "deit"; did you mean "diet"?'
        in result.stderr
    )


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("[.animals[].name]", "hint of zoo.Zoo must give one object, but gives another kind"),
        ("5", "hint of zoo.Zoo must give one object, but gives another kind"),
        ("empty", "hint of zoo.Zoo must give one object, but gives nothing"),
        ("{a: 1}, {b: 2}", "hint of zoo.Zoo must give one object, but gives several"),
        ("{a: (1", "<summary of zoo.Zoo>:1:"),
        ("{a: error(1)}", "<summary of zoo.Zoo>:1:"),
    ],
)
def test_a_summary_must_give_one_object(zoo, query, expected, form):
    hint = f'type {{ name: "zoo.Zoo" summary: "{query}" }}'
    (zoo.folder / "zoo.hints").write_text(HINTS + hint)
    result = zoo("summary", "--to", form, "main.zoo", through=run)
    assert (result.returncode, result.stdout) == (2, b"")
    assert expected in result.stderr.decode()


def test_a_file_of_hints_for_another_schema_gets_a_warning(zoo):
    stranger = 'type { name: "farm.Barn" key: "name" }'
    (zoo.folder / "zoo.hints").write_text(HINTS + stranger)
    assert zoo("check", "main.zoo", through=run).stderr == b""
    (zoo.folder / "zoo.hints").write_text("format_version: 1 " + stranger)
    assert b"name nothing" in zoo("check", "-t", "Zoo", "main.zoo", through=run).stderr


def test_convert_takes_hints_for_detection_only(zoo):
    assert json.loads(zoo("convert", "main.zoo", "--to", "json"))["animals"][0]["diet"] == 1


def test_every_built_in_hint_binds_to_the_built_in_schemas():
    """Given as a user's hints, they would draw a warning for each name that is missing."""
    files = sorted(SAMPLES.parents[2].glob("descriptors/hints/*.txtpb"))
    assert len(files) > 5
    options = [word for file in files for word in ("--hints", file)]
    for sample in ("mlp_external.onnx", "convnet.meta"):
        result = run("query", *options, "type_name", SAMPLES / sample)
        assert (result.returncode, result.stderr) == (0, b"")
