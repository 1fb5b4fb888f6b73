"""Where compat takes each revision's imports from."""

import shutil
from pathlib import Path

import pytest

from tests.support.cli import failure, pbwalk

RETYPED = "retyped field Item.id: int32 to string [breaks wire, json, text]\n"


def write(path, *lines):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("\n".join(['syntax = "proto3";', *lines]))


@pytest.fixture(autouse=True)
def trees(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for tree, kind in ("old", "int32"), ("new", "string"):
        write(f"{tree}/shop/item.proto", f"message Item {{ {kind} id = 1; }}")
        write(
            f"{tree}/shop/order.proto",
            'import "shop/item.proto"; import "google/protobuf/empty.proto";',
            "message Order { Item item = 1; }",
        )


@pytest.mark.parametrize("part", ["shop/order.proto", "shop", "shop/", "."])
@pytest.mark.parametrize("roots", [[], ["-I", "."]])
def test_each_revision_reads_its_own_tree(tmp_path, part, roots):
    for old, new, folder in [
        ("old/", "new/", "."),
        ("../old/", "", "new"),
        ("", "../new/", "old"),
        (f"{tmp_path}/old/", "../", "new/shop"),
    ]:
        assert pbwalk("compat", old + part, new + part, *roots, cwd=folder, status=1) == RETYPED


@pytest.mark.parametrize("part", ["shop/order.proto", "."])
def test_one_tree_may_lie_in_the_other(part):
    shutil.move("old", "new/old")
    assert pbwalk("compat", f"old/{part}", part, cwd="new", status=1) == RETYPED


@pytest.mark.parametrize(
    "revisions",
    [
        ["../old/shop/order.proto", "shop/order.proto"],
        ["../old", "."],
        ["../old.pb", "."],
        ["shop/before.proto", "shop/order.proto"],
    ],
)
def test_one_file_for_both_is_no_success_unless_it_is_a_library(revisions):
    pbwalk("compile", "shop/order.proto", "-o", "../old.pb", cwd="old")
    Path("old/shop/item.proto").unlink()
    if "shop/before.proto" in revisions:
        shutil.copy("old/shop/order.proto", "new/shop/before.proto")
    error = failure("compat", *revisions, cwd="new")
    assert 'both revisions would read this one file as "shop/item.proto"' in error
    for root in ".", "shop=shop":
        assert pbwalk("compat", *revisions, "-I", root, cwd="new") == ""


def test_what_is_shared_on_purpose():
    write("google/protobuf/empty.proto", "package google.protobuf; message Empty {}")
    Path("old/shop/item.proto").unlink()
    Path("old/shop/item.proto").symlink_to("../../new/shop/item.proto")
    assert pbwalk("compat", "old/shop/order.proto", "new/shop/order.proto") == ""
    assert pbwalk("compat", "shop/order.proto", "./shop/order.proto", cwd="new") == ""


def test_a_file_that_two_roots_reach_is_one_file():
    assert pbwalk("compat", "new/shop", "new/shop", "-I", "new") == ""
