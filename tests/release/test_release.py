"""The release archive, unpacked away from the checkout and used as its users would."""

import gzip
import re
import subprocess
import sys
import tarfile
from collections import defaultdict
from types import SimpleNamespace

import onnx
import pytest

from tests.support.cli import ROOT, SAMPLES

HERE = ROOT / "tests/release"
MODEL = SAMPLES / "control_flow.onnx"
NODES = onnx.load(MODEL).graph.node
ABI = (ROOT / "tools/release/abi.txt").read_text().splitlines()
CALLS = {line.split()[1] for line in ABI if line.startswith("call ")}
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]


def run(*command, **variables):
    environment = {"PATH": "/usr/local/bin:/usr/bin:/bin"} | variables
    result = subprocess.run(command, env=environment, cwd="/", capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    with tarfile.open(ROOT / "tools/release/pbwalk.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    (root,) = folder.iterdir()
    return root


def pkg_config(prefix, *flags):
    return run("pkg-config", *flags, "pbwalk", PKG_CONFIG_PATH=prefix / "lib/pkgconfig").split()


def test_the_command_does_the_main_job(prefix):
    output = run(prefix / "bin/pbwalk", "query", "-r", ".graph.node[].op_type", MODEL)
    assert output.split() == [node.op_type for node in NODES]
    assert run(prefix / "bin/pbwalk", "--version").split()[1:] == pkg_config(prefix, "--modversion")


def test_the_interface_is_the_listed_one(prefix):
    found = run(sys.executable, ROOT / "tools/release/abi.py", prefix / "include").splitlines()
    assert not set(ABI) - set(found), "this breaks programs that were built with the last release"
    assert not set(found) - set(ABI), "run tools/release/abi.py include > tools/release/abi.txt"


def layouts(abi):
    """From each struct's name to its size and its members by offset."""
    structs = defaultdict(lambda: SimpleNamespace(size=0, members={}))
    for name, size, offset, member in re.findall(
        r"^struct (\w+) (?:size (\d+)|at +(\d+): (.*))", "\n".join(abi), re.MULTILINE
    ):
        if size:
            structs[name].size = int(size)
        else:
            structs[name].members[int(offset)] = member
    return structs


@pytest.fixture(scope="module")
def first_abi():
    return run(sys.executable, ROOT / "tools/release/abi.py", HERE / "v1.0").splitlines()


def test_the_first_release_keeps_its_calls_values_and_members(first_abi):
    assert {line for line in first_abi if not re.search(r" size \d+$", line)} <= set(ABI)


def test_a_struct_grows_only_past_its_first_size_and_only_if_it_states_one(first_abi):
    made_by_the_library = {"pbw_schema_change", "pbw_symbol"}
    today = layouts(ABI)
    for name, first in layouts(first_abi).items():
        added = today[name].members.keys() - first.members.keys()
        assert all(offset >= first.size for offset in added), name
        if first.members[0] != "size_t struct_size" and name not in made_by_the_library:
            assert today[name] == first, name


def test_a_size_of_zero_stands_for_that_of_the_first_release(first_abi):
    table = re.findall(r"(pbw_\w+): (\d+)", (ROOT / "engine/base/options.h").read_text())
    assert {name: int(size) for name, size in table} == {
        name: first.size
        for name, first in layouts(first_abi).items()
        if first.members[0] == "size_t struct_size"
    }


@pytest.mark.parametrize("arguments", [[], ["without sizes"]])
def test_a_program_of_the_first_release_runs(prefix, tmp_path, arguments):
    program = tmp_path / "program"
    sources = ["-I", HERE / "v1.0", HERE / "old_program.c"]
    run("gcc", *STRICT, *sources, *pkg_config(prefix, "--libs"), "-o", program)
    assert run(program, *arguments, LD_LIBRARY_PATH=prefix / "lib").splitlines() == [
        '{"pet_name":"Rex","legs":4}pet_name: "Rex"',
        "legs: 4",
        '1: "Rex"',
        "2: 4",
        "3: 1",
        "2 lost, 1 unknown, 4 legs",
        "legs: 4",
        "2 differences",
        "a drawing",
        "2 changed",
        '{"pet_name":"Rex","legs":6}',
    ]


def test_the_libraries_export_the_listed_calls_and_nothing_else(prefix):
    shared = run("nm", "-D", "--defined-only", "-j", prefix / "lib/libpbwalk.so").split()
    assert set(shared) - {"PBWALK_1.0"} == {f"{name}@@PBWALK_1.0" for name in CALLS}
    static = run("nm", "-g", "--defined-only", "-j", prefix / "lib/libpbwalk.a").split()
    assert set(static) == CALLS


def test_the_shared_library_has_a_soname_and_needs_only_the_c_library(prefix):
    dynamic = run("readelf", "-d", prefix / "lib/libpbwalk.so")
    assert re.findall(r"SONAME.*\[(.*)\]", dynamic) == ["libpbwalk.so.1"]
    assert "NODELETE" in dynamic
    needed = {re.split("[.-]", name)[0] for name in re.findall(r"NEEDED.*\[(.*)\]", dynamic)}
    assert needed <= {"libc", "libm", "libpthread", "ld"}


def test_the_shared_library_needs_no_glibc_after_2_17(prefix):
    needs = run("readelf", "--version-info", prefix / "lib/libpbwalk.so")
    assert max(int(minor) for minor in re.findall(r"Name: GLIBC_2\.(\d+)", needs)) <= 17


@pytest.mark.parametrize("language", [("gcc", "-xc", "-std=c11"), ("g++", "-xc++", "-std=c++17")])
def test_each_header_compiles_alone(prefix, language):
    run(
        *language,
        *STRICT,
        "-fsyntax-only",
        "-I",
        prefix / "include",
        *(prefix / "include").rglob("*.h"),
    )


@pytest.mark.parametrize("linking", ["shared", "static"])
def test_a_program_builds_with_pkg_config_beside_other_libraries(prefix, tmp_path, linking):
    flags = pkg_config(prefix, "--cflags", "--libs", *(["--static"] if linking == "static" else []))
    flags.append("-static" if linking == "static" else "-rdynamic")
    program, model = tmp_path / "program", tmp_path / "model"
    run(
        "gcc",
        *STRICT,
        HERE / "count_nodes.c",
        HERE / "neighbour.cc",
        *flags,
        "-lstdc++",
        "-o",
        program,
    )
    model.write_bytes(gzip.compress(MODEL.read_bytes()))
    assert run(program, model, LD_LIBRARY_PATH=prefix / "lib") == f"onnx.ModelProto {len(NODES)}\n"


def test_the_library_works_in_a_process_with_real_protobuf_and_upb(prefix):
    script = f"""
import ctypes, os, sys
sys.setdlopenflags(os.RTLD_GLOBAL | os.RTLD_NOW)
import onnx
library = ctypes.CDLL({str(prefix / "lib/libpbwalk.so")!r}, os.RTLD_GLOBAL)
message = ctypes.c_void_p()
assert library.pbw_message_open({bytes(MODEL)!r}, None, ctypes.byref(message), None) == 0
assert library.pbw_message_check(message, None, None) == 0
print(len(onnx.load({str(MODEL)!r}).graph.node))
"""
    assert run(sys.executable, "-c", script) == f"{len(NODES)}\n"


def test_the_man_page_and_completions_have_every_command_and_option(prefix):
    command = prefix / "bin/pbwalk"
    names = re.findall(r"^  (\w+)  +[A-Z]", run(command, "--help"), re.MULTILINE)
    assert "query" in names
    page = (prefix / "share/man/man1/pbwalk.1").read_text().replace("\\-", "-")
    zsh = (prefix / "share/zsh/site-functions/_pbwalk").read_text()
    fish = (prefix / "share/fish/vendor_completions.d/pbwalk.fish").read_text()

    def complete(*words):
        script = f"""source {prefix}/share/bash-completion/completions/pbwalk
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _pbwalk; echo "${{COMPREPLY[@]}}" """
        return run("bash", "-c", script, "bash", "pbwalk", *words).split()

    assert complete("que") == ["query"]
    assert complete("convert", "--from", "j") == ["json"]
    assert complete("convert", "--to", "t") == ["text", "tsv"]
    assert complete("diff", "--to", "") == ["json", "text"]
    assert complete("query", "--framing", "u32") == ["u32be", "u32le"]
    for name in names:
        options = re.findall(
            r"^  (?:-\w,|   ) --([\w-]+)",
            run(command, name, "--help").split("\nOptions:")[-1],
            re.MULTILINE,
        )
        assert sorted(complete(name, "--")) == sorted(f"--{option}" for option in options)
        section = page.split(f'.SS "pbwalk {name} ')[1].split(".SS ")[0]
        arguments = zsh.split(f"  {name}) ")[1].split(";;")[0]
        for option in options:
            assert f"--{option}" in section and f"--{option}" in arguments
            assert f"from {name}' -l {option}" in fish


# Each one's holder, and words that only its kind of licence has.
BSD = "Redistributions in binary form must reproduce"
APACHE = "Grant of Patent License"
LICENCES = {
    "glibc": ("Free Software Foundation", "LESSER GENERAL PUBLIC LICENSE Version 2.1"),
    "googleapis-common-protos": ("Apache License", APACHE),
    "libdeflate": ("Eric Biggers", "Permission is hereby granted, free of charge"),
    "libmd": ("Steve Reid", "100% Public Domain"),
    "libprotobuf": ("Google Inc", BSD),
    "onnx": ("Apache License", APACHE),
    "pcre2": ("Philip Hazel", BSD),
    "sljit": ("Zoltan Herczeg", BSD),
    "tensorflow-base": ("Apache License", APACHE),
    "utf8_range": ("Yibo Cai", "Permission is hereby granted, free of charge"),
    "xxhash": ("Yann Collet", BSD),
    "yaml": ("Kirill Simonov", "Permission is hereby granted, free of charge"),
    "zlib": ("Mark Adler", "The origin of this software must not be misrepresented"),
    "zstd": ("Meta Platforms", BSD),
}


def test_each_notice_has_its_own_licence(prefix):
    folder = prefix / "share/licenses/pbwalk"
    listed = re.findall(r"^  ([a-z]\S*)", (folder / "NOTICE").read_text(), re.MULTILINE)
    assert set(listed) == set(LICENCES) == {path.name for path in folder.iterdir()} - {"NOTICE"}
    for name, phrases in LICENCES.items():
        words = [word for file in (folder / name).iterdir() for word in file.read_text().split()]
        assert all(phrase in " ".join(words) for phrase in phrases), name
