"""What an output's name promises, and that writing there destroys nothing."""

import errno
import gzip
import json
import os
import shlex
import shutil
import struct
import subprocess

import pytest

from tests.support.cli import SAMPLES, failure, pbwalk, run

SCHEMA = 'syntax = "proto3"; import "tag.proto"; message Item { string name = 1; Tag tag = 2; }'
ITEM = "-s item.proto -t Item"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for sample in SAMPLES.glob("mlp_external.onnx*"):
        shutil.copyfile(sample, sample.name)
    shutil.copyfile(SAMPLES / "trees.tfrecord", "r.tfrecord")
    shutil.copytree(SAMPLES / "classifier_savedmodel", "saved", copy_function=shutil.copyfile)
    for name, content in {
        "item.proto": SCHEMA,
        "tag.proto": 'syntax = "proto3"; message Tag { string text = 1; }',
        "item.hints": "",
        "name.jq": ".name",
        "f.pb": "\n\3oak",
        "odd.pb": "\n\3oak\x18\1",
        "head.txtpb": '# proto-file: tag.proto\n# proto-message: Tag\ntext: "a"',
    }.items():
        (tmp_path / name).write_text(content)
    return tmp_path


def shell(command):
    script = f'pbwalk() {{ {shlex.quote(os.environ["PBWALK"])} "$@"; }}; {command}'
    return subprocess.run(["bash", "-c", script], capture_output=True, text=True, timeout=60)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link"])
def test_a_descriptor_is_written_and_not_replaced(folder, name):
    (folder / "link").symlink_to("/dev/stdout")
    assert shell(f"{{ echo a; pbwalk query -n 1 -o {name}; echo b; }} > log").stderr == ""
    assert (folder / "log").read_text() == "a\n1\nb\n"


DATA = next(SAMPLES.glob("mlp_external.onnx.*")).name


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"{each} {ITEM} f.pb -o f.pb"
            for each in ("check", "summary", "size", "show", "query .")
        ),
        *(f"{each} mlp_external.onnx -o {DATA}" for each in ("check", "size", "query .", "edit .")),
        f"convert --to json mlp_external.onnx -o {DATA}",
        f"size mlp_external.onnx --svg {DATA}",
        f"size {ITEM} f.pb --svg tag.proto",
        f"diff {ITEM} odd.pb f.pb -o ./f.pb",
        f"query {ITEM} --limit 1 . odd.pb f.pb -o f.pb",
        f"query {ITEM} . -o f.pb < f.pb",
        f"query {ITEM} . f.pb >> f.pb",
        f"convert {ITEM} --to binary f.pb >> f.pb",
        f"query {ITEM} -f name.jq f.pb -o name.jq",
        f"convert {ITEM} --to text f.pb -o item.proto",
        f"convert {ITEM} --to text f.pb -o tag.proto",
        f"show {ITEM} --hints item.hints f.pb -o item.hints",
        "show head.txtpb -o tag.proto",
        "raw f.pb -o f.pb",
        "compile item.proto -o tag.proto",
        "describe -s item.proto -o item.proto",
        "compat item.proto tag.proto -o tag.proto",
        "summary saved -o saved/saved_model.pb",
        "summary saved -o saved/variables/variables.index",
        "convert --limit 5 r.tfrecord -o r.tfrecord",
        "edit --limit 5 'del(.features)' r.tfrecord -o r.tfrecord",
        "edit empty r.tfrecord -o r.tfrecord",
        "convert --to text r.tfrecord -o r.tfrecord",
        "convert head.txtpb -o head.txtpb",
        f"convert {ITEM} --to json odd.pb -o odd.pb",
    ],
)
def test_an_input_is_not_destroyed(folder, command):
    before = contents(folder)
    result = shell("pbwalk " + command)
    assert result.returncode == 2
    assert "would destroy" in result.stderr or "would lose" in result.stderr, result.stderr
    assert contents(folder) == before


def test_an_input_may_be_rewritten_whole(folder):
    pbwalk("convert", *ITEM.split(), "f.pb", "--to", "json", "-o", "f.pb")
    assert json.loads((folder / "f.pb").read_text()) == {"name": "oak"}


def test_replacing_an_input_tells_of_the_names_that_were_skipped(folder):
    (folder / "more.json").write_text('{"name": "oak", "age": 90}')
    command = ["convert", *ITEM.split(), "--ignore-unknown", "more.json", "-o"]
    assert run(*command, "other.json").stderr == b""
    assert b"deletes whatever --ignore-unknown skipped" in run(*command, "more.json").stderr


def test_two_outputs_cannot_be_one_file(folder):
    assert "two outputs" in failure("size", "r.tfrecord", "-o", "x", "--svg", "./x")
    assert not (folder / "x").exists()


@pytest.mark.parametrize("output", [["-i"], ["-o", "f.pb"]])
def test_a_file_that_changed_since_it_was_read_is_not_replaced(folder, output):
    # The first edit has read the file, and waits with a full pipe until its log is taken.
    slow = '("x" * 200000 | stderr) as $x | .name = "first"'
    command = [os.environ["PBWALK"], "edit", *ITEM.split(), slow, "f.pb", *output]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as first:
        first.stderr.read(1)
        pbwalk("edit", *ITEM.split(), '.name = "second"', "f.pb", "-i")
        assert b"has changed since it was read" in first.stderr.read()
    assert first.returncode == 2 and (folder / "f.pb").read_bytes() == b"\n\6second"


def test_of_edits_at_once_each_applies_or_is_refused(folder):
    command = [os.environ["PBWALK"], "edit", *ITEM.split(), '.name += "!"', "f.pb", "-i"]
    edits = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(40)]
    applied = sum(each.wait() == 0 for each in edits)
    assert (folder / "f.pb").read_bytes()[2:] == b"oak" + b"!" * applied and applied


def acl(*entries):
    """As the kernel stores one: a tag, permissions and a user for each entry."""
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def test_a_replaced_file_keeps_its_acl_and_attributes(folder):
    owner, user, group, mask, other = 1, 2, 4, 16, 32
    me = os.getuid()
    kept = acl((owner, 6, -1), (user, 6, me), (group, 0, -1), (mask, 6, -1), (other, 0, -1))
    attributes = {"system.posix_acl_access": kept, "user.origin": b"lab"}
    try:
        for name, value in attributes.items():
            os.setxattr("f.pb", name, value)
        os.setxattr(".", "system.posix_acl_default", kept)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        pytest.skip("this file system has no extended attributes")
    assert run("edit", *ITEM.split(), '.name = "elm"', "f.pb", "odd.pb", "-i").stderr == b""
    assert {name: os.getxattr("f.pb", name) for name in attributes} == attributes
    assert "system.posix_acl_access" not in os.listxattr("odd.pb")


def test_a_replaced_file_keeps_its_owner(folder):
    try:
        os.chown("f.pb", 1234, 5678)
    except OSError:
        pytest.skip("only root may give a file away")
    pbwalk("edit", *ITEM.split(), '.name = "elm"', "f.pb", "-i")
    assert (os.stat("f.pb").st_uid, os.stat("f.pb").st_gid) == (1234, 5678)


def test_a_second_link_is_warned_of(folder):
    os.link("f.pb", "twin.pb")
    assert b"hard links" in run("edit", *ITEM.split(), '.name = "elm"', "f.pb", "-i").stderr


@pytest.mark.parametrize("more", [[], ["--to", "binary"]])
def test_a_name_picks_format_framing_and_compression(folder, more):
    pbwalk("query", *more, ".", "r.tfrecord", "-o", "x.tfrecord.gz")
    pbwalk("query", *more, ".", "r.tfrecord", "-o", "x.TFRecord")
    expected = (folder / "r.tfrecord").read_bytes()
    assert gzip.decompress((folder / "x.tfrecord.gz").read_bytes()) == expected
    assert (folder / "x.TFRecord").read_bytes() == expected


@pytest.mark.parametrize(
    ("arguments", "content", "warning"),
    [
        (". -o x.txtpb", 'name: "oak"\n', ""),
        (". -o x.txt", '{"name":"oak"}\n', ""),
        (". -o x.json", '{"name":"oak"}\n', ""),
        (". -r -o x.pb", '{"name":"oak"}\n', ""),
        (". --to json -o x.pb", '{"name":"oak"}\n', ""),
        (".name -o x.pb", '"oak"\n', "holds JSON"),
        (".,. -o x.txtpb", 'name: "oak"\n\nname: "oak"\n', "read back as one"),
        (". --indent 1 -o x.jsonl", '{\n "name": "oak"\n}\n', "not one a line"),
    ],
)
def test_a_name_picks_the_format_of_messages_only(folder, arguments, content, warning):
    said = run("query", *ITEM.split(), *arguments.split(), "f.pb").stderr.decode()
    assert warning in said and bool(said) == bool(warning)
    assert (folder / arguments.split()[-1]).read_text() == content


@pytest.mark.parametrize("command", ["check", "summary", "size", "show", "raw", "query -r type"])
def test_any_report_is_compressed_as_its_name_says(folder, command):
    pbwalk(*command.split(), "r.tfrecord", "-o", "x.gz")
    expected = pbwalk(*command.split(), "r.tfrecord", binary=True)
    assert gzip.decompress((folder / "x.gz").read_bytes()) == expected


def test_json_that_would_read_back_otherwise_is_warned_of():
    assert b"not ProtoJSON" in run("query", ".", "r.tfrecord", "-o", "x.jsonl").stderr
    assert run("query", "--no-hints", ".", "r.tfrecord", "-o", "x.jsonl").stderr == b""
    pbwalk("diff", "x.jsonl", "r.tfrecord", "-t", "Example")


def test_an_expression_file_without_end_is_refused():
    assert "--max-memory" in failure("query", "-f", "/dev/zero", "--max-memory", "50M")


def test_halting_with_an_error_leaves_the_output_alone(folder):
    pbwalk("query", '1, ("no" | halt_error(1))', "r.tfrecord", "-o", "f.pb", status=1)
    assert "halted" in failure("edit", "halt", "r.tfrecord", "-o", "f.pb")
    assert (folder / "f.pb").read_bytes() == b"\n\3oak"
    assert pbwalk("query", "1, halt", "r.tfrecord", "r.tfrecord") == "1\n"


@pytest.mark.parametrize(
    "command",
    [
        "query . --ignore-unknown",
        "diff r.tfrecord --ignore-unknown",
        "query . --to text --sort-keys",
        "query . --to text --tab",
        "query . --to binary --raw-output",
        "query . -c --indent=2",
        "query length --slurp --null-input",
        "query 1 -n --limit=3",
        "query 1 -n --from=json",
        "query 1 -n --framing=grpc",
        "query 1 -n --skip-corrupt",
        "summary -I lib",
        "check --skip-corrupt",
        "summary --to json --full",
        "diff r.tfrecord -q --full",
        "edit del(.features) -o- --drop-comments",
    ],
)
def test_an_option_without_effect_is_reported(command):
    idle = command.removesuffix(" lib").split()[-1].split("=")[0]
    assert f"{idle} has no effect" in run(*command.split(), "r.tfrecord").stderr.decode()
