"""compat against a revision in git, and what it counts and prints."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.load.trees import proto, write
from tests.support.cli import failure, pbwalk, run

RETYPED = "retyped field dep.Money.units: int32 to string [breaks wire, json, text]\n"
ADDED = "added field shop.Order.note: number 2 [safe]\n"
MONEY = "third_party/dep/money.proto"


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def order(more="", path="api/shop/order.proto"):
    proto(path, "shop", f"message Order {{\n  dep.Money price = 1;\n{more}}}", "dep/money.proto")


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    order()
    proto(MONEY, "dep", "message Money {\n  int32 units = 1;\n}")
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "First")
    order("  string note = 2;\n")
    proto(MONEY, "dep", "message Money {\n  string units = 1;\n}")


def test_a_revision_against_the_working_tree():
    assert pbwalk("compat", "git:main", ".", status=1) == RETYPED + ADDED
    assert pbwalk("compat", "git:main", "git:HEAD") == ""
    assert pbwalk("compat", "git:main", "third_party", status=1) == RETYPED
    assert pbwalk("compat", "git:main", ".", cwd="third_party", status=1) == RETYPED
    assert pbwalk("compat", f"git:main:{MONEY}", MONEY, status=1) == RETYPED
    assert pbwalk("compat", "git:main:../third_party", "../third_party", cwd="api", status=1)
    assert "int32 units" in pbwalk("describe", "-s", "git:main", "Money")


def test_a_revision_has_its_own_copy_of_a_shared_root():
    assert "-I third_party" in failure("compat", "git:main", "api")
    assert pbwalk("compat", "git:main", "api", "-I", "third_party", status=1) == RETYPED + ADDED


def test_each_side_has_its_own_roots():
    shutil.move("api", "proto")
    shutil.move("third_party/dep", "proto/dep")
    write("buf.yaml", "version: v2\nmodules: [{path: proto}]\n")
    write("drafts/broken.proto", "message {")
    assert pbwalk("compat", "git:main", ".", status=1) == RETYPED + ADDED


def test_a_set_and_a_link_in_a_revision():
    pbwalk("compile", "-Iapi", "-Ithird_party", "shop/order.proto", "--include_imports", "-oapi.pb")
    Path("links").mkdir()
    Path("links/money.proto").symlink_to(f"../{MONEY}")
    git("add", ".")
    git("commit", "-m", "Second")
    assert pbwalk("compat", "git:main~1", "git:main:api.pb", status=1) == RETYPED + ADDED
    assert pbwalk("compat", "git:main~1:third_party", "git:main:links", status=1) == RETYPED


def test_revisions_that_cannot_be_read(tmp_path_factory):
    assert "git:nope: git says:" in failure("compat", "git:nope", ".")
    assert 'the revision has no "nope"' in failure("compat", "git:main:nope", ".")
    assert "expected git:REF" in failure("compat", "git:--help", ".")
    assert "cannot run git" in failure("compat", "git:main", ".", env={"PATH": "/nowhere"})
    assert "git says" in failure("describe", "-sgit:main", cwd=tmp_path_factory.mktemp("bare"))


@pytest.mark.parametrize("path", ["third_party", "./third_party/", MONEY, "*/money.proto"])
def test_exclude(path):
    result = run("compat", "git:main", ".", "--exclude", path)
    assert (result.returncode, result.stdout.decode(), result.stderr) == (0, ADDED, b"")


def test_a_broken_file_is_an_error_until_it_is_excluded():
    write("third_party/draft.proto", "message {")
    assert "draft.proto:1:" in failure("compat", "git:main", "third_party")
    for path in "third_party/draft.proto", "draft.proto":
        assert pbwalk("compat", "git:main", "third_party", "--exclude", path, status=1) == RETYPED
    result = run("compat", "git:main", ".", "--exclude", "third_party", "--exclude", "typo")
    assert b'there is no "typo" to exclude' in result.stderr


@pytest.mark.parametrize("line", [RETYPED, "retyped field dep.Money.units", " dep.Money.units"])
def test_allow(line):
    write("ok.txt", f"\ufeff# Agreed.\r\n\r\n{line.rstrip()}\r\n")
    result = run("compat", "git:main", ".", "--allow", "ok.txt")
    assert (result.returncode, result.stderr) == (0, b"")
    assert result.stdout.decode() == RETYPED.replace("]", "; allowed]") + ADDED
    assert pbwalk("compat", "git:main", ".", "--allow", "ok.txt", "--breaking-only") == ""


def test_an_accepted_break_accepts_no_other():
    write("ok.txt", RETYPED.replace("string", "bytes"))
    result = run("compat", "git:main", ".", "--allow", "ok.txt", "--breaking-only")
    assert (result.returncode, result.stdout.decode()) == (1, RETYPED)
    assert b"ok.txt:1:1: there is no such change" in result.stderr


def test_positions_and_annotations():
    found = json.loads(pbwalk("compat", "git:main", ".", "--to", "json", status=1))
    places = [(each["file"], each["line"], each["column"]) for each in found]
    assert places == [(MONEY, 4, 3), ("api/shop/order.proto", 6, 3)]
    shutil.move("api", "a,b%")
    assert pbwalk("compat", "git:main", ".", "--to", "github", status=1) == (
        f"::error file={MONEY},line=4,col=3::{RETYPED}"
        f"::notice file=a%2Cb%25/shop/order.proto,line=6,col=3::{ADDED}"
    )


def test_what_is_gone_is_placed_at_what_held_it():
    shutil.rmtree("api")
    proto(MONEY, "dep", "\nmessage Money {}")
    found = json.loads(pbwalk("compat", "git:main", ".", "--to", "json", status=1))
    places = {each["name"]: (each["file"], each["line"]) for each in found}
    assert places == {"dep.Money.units": (MONEY, 4), "shop.Order": ("api/shop/order.proto", 4)}


def test_type_names_count_when_asked():
    proto("a.proto", "", "message Paid { int32 cents = 1; } message Gone {} enum E { X = 0; }")
    proto("b.proto", "", "message Settled { int32 cents = 1; }")
    renamed = "renamed message Paid: now Settled"
    printed = pbwalk("compat", "a.proto", "b.proto")
    assert f"{renamed}; outside an Any it is [safe]\n" in printed
    assert all(line.endswith(" [safe]") for line in printed.splitlines())
    write("accepted.txt", printed)
    pbwalk("compat", "a.proto", "b.proto", "--fail-on", "type-names", "--allow", "accepted.txt")
    for flags in ["type-names"], ["wire,type-names"]:
        found = pbwalk(
            "compat", "a.proto", "b.proto", "--breaking-only", "--fail-on", *flags, status=1
        )
        assert found == f"{renamed} [breaks type-names]\nremoved message Gone [breaks type-names]\n"


def test_the_last_fail_on_counts():
    proto("a.proto", "", "message M { int32 old = 1; }")
    proto("b.proto", "", "message M { int32 new = 1; }")
    result = run("compat", "a.proto", "b.proto", "--fail-on", "json", "--fail-on", "wire")
    assert result.returncode == 0
    assert b"only the last --fail-on counts; join them with commas" in result.stderr
    pbwalk("compat", "a.proto", "b.proto", "--fail-on", "json,wire", status=1)


def test_an_operand_outside_the_repository_has_no_revision(tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    shutil.copytree("third_party", outside, dirs_exist_ok=True)
    assert "outside the repository; git:REF:PATH" in failure("compat", "git:main", outside)
    assert pbwalk("compat", "git:main:third_party", outside, status=1) == RETYPED


def test_well_known_types_are_not_changed_from_within():
    imports = ["google/protobuf/timestamp.proto", "google/protobuf/wrappers.proto"]
    proto("a.proto", "", "message M { google.protobuf.Timestamp at = 1; }", *imports)
    for name, breaks in ("Int64Value", "wire, json, text"), ("StringValue", "wire, json, text"):
        proto("b.proto", "", f"message M {{ google.protobuf.{name} at = 1; }}", *imports)
        assert pbwalk("compat", "a.proto", "b.proto", status=1) == (
            f"retyped field M.at: google.protobuf.Timestamp to google.protobuf.{name} "
            f"[breaks {breaks}]\n"
        )
