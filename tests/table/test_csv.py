"""CSV and TSV, read back by Python's csv module."""

import csv
import gzip
import io
import json

import pytest

from tests.support.cli import ROOT, SAMPLES, failure, pbwalk, run

SHOP = ["-s", ROOT / "tests/table/shop.proto", "-t", "Order", "--from", "json"]
ORDER = {
    "id": "18446744073709551615",
    "status": "PAID",
    "customer": {"name": 'Zoë, "Z"\r\nsecond line'},
    "lines": [{"sku": "a", "price": 0.1}],
    "labels": {"k": "v"},
    "placed": "0001-01-01T00:00:00Z",
    "wait": "1.500s",
    "rating": -3,
    "note": "",
    "token": "AP8=",
}


def lines(*messages):
    return "".join(json.dumps(each) + "\n" for each in messages)


def rows(text, delimiter=","):
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True))


@pytest.mark.parametrize(("name", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_cells(name, delimiter):
    text = pbwalk("convert", *SHOP, "--to", name, stdin=lines(ORDER, {}))
    first, second = rows(text, delimiter)
    assert first == {
        "id": ORDER["id"],
        "status": "PAID",
        "customer.name": ORDER["customer"]["name"],
        "customer.visits": "0",
        "lines": '[{"sku":"a","price":0.1}]',
        "labels": '{"k":"v"}',
        "placed": ORDER["placed"],
        "wait": "1.500s",
        "rating": "-3",
        "note": "",
        "token": "AP8=",
        "card": "",
        "voucher": "",
    }
    assert {key: cell for key, cell in second.items() if cell} == {
        "id": "0",
        "status": "NEW",
        "lines": "[]",
        "labels": "{}",
    }


def test_results_of_any_types():
    query = '{a: 1, o: {x: 1}}, {a: "b", o: {y: [2]}}, {a: null, c: false}'
    assert (
        pbwalk("query", *SHOP, "--to", "csv", query, stdin="{}")
        == "a,o.x,o.y,c\n1,1,,\nb,,[2],\n,,,false\n"
    )
    assert pbwalk("query", *SHOP, "--to", "csv", '.note, ""', stdin="{}") == 'value\n""\n""\n'
    assert (
        pbwalk("query", *SHOP, "--to", "csv", "--columns", "o.x,a", query, stdin="{}")
        == "o.x,a\n1,1\n,b\n,\n"
    )
    assert (
        pbwalk("query", *SHOP, "--to", "csv", "-n", "{n: ([inputs] | length)}", stdin="{}\n{}")
        == "n\n2\n"
    )


@pytest.mark.parametrize(
    ("query", "text"), [("{a: {}, b: 1}", "a,b\n{},1\n"), ("null", 'value\n""\n')]
)
def test_what_is_empty_has_its_column(query, text):
    assert pbwalk("query", *SHOP, "--to", "csv", query, stdin="{}") == text


@pytest.mark.parametrize("query", ["1, false", "false, 1", "{a: 1}, null", '"false"', "empty"])
def test_the_exit_status_is_that_of_any_other_format(query):
    table, plain = (
        run("query", *SHOP, "-e", "--to", to, query, stdin="{}") for to in ("csv", "json")
    )
    assert table.returncode == plain.returncode


def test_an_unknown_field_in_a_cell_is_told_of():
    result = run("convert", *SHOP[:4], "--from", "hex", "--to", "csv", stdin="22027801")
    assert rows(result.stdout.decode())[0]["lines"] == "[{}]"
    assert b"1 unknown field was left out" in result.stderr


def test_formulas_stay_text():
    notes = ["=1+1", "+SUM(A1)", "-2+3", "@a", " \t=x", "-5", "-", "a=b"]
    given = lines(*({"note": note} for note in notes))
    result = run("query", *SHOP, "--to", "csv", '{"=h": .note}', stdin=given)
    assert [row["'=h"] for row in rows(result.stdout.decode())] == [
        "'" + note for note in notes[:5]
    ] + notes[5:]
    assert b"6 cells" in result.stderr and b"--raw-cells" in result.stderr
    result = run("query", *SHOP, "--to", "csv", "--raw-cells", "{note}", stdin=given)
    assert [row["note"] for row in rows(result.stdout.decode())] == notes and not result.stderr


def test_the_name_chooses_it_but_not_for_raw_strings(tmp_path):
    pbwalk("query", *SHOP, "{id, status}", "-o", tmp_path / "a.TSV.gz", stdin="{}")
    assert gzip.decompress((tmp_path / "a.TSV.gz").read_bytes()) == b"id\tstatus\n0\tNEW\n"
    pbwalk("query", *SHOP, "-r", "[.id, .status] | @csv", "-o", tmp_path / "b.csv", stdin="{}")
    assert (tmp_path / "b.csv").read_text() == '0,"NEW"\n'


def test_each_split_file_has_the_heading(tmp_path):
    pbwalk(
        "convert",
        *SHOP,
        "--columns",
        "id",
        "--split",
        2,
        "-o",
        tmp_path / "%d.csv",
        stdin=lines(*({"id": n} for n in range(3))),
    )
    assert [(tmp_path / f"{n}.csv").read_text() for n in range(2)] == ["id\n0\n1\n", "id\n2\n"]


def test_examples_agree_with_queries_on_any_threads(tmp_path):
    path = tmp_path / "many.tfrecord"
    sample = (SAMPLES / "trees.tfrecord").read_bytes()
    path.write_bytes(sample * (1 + (2 << 20) // len(sample)))
    text = pbwalk("convert", "--to", "csv", "-j3", path)
    assert text == pbwalk("convert", "--to", "csv", "-j1", path)
    keys = json.loads(pbwalk("query", "-n", "[inputs.features.feature | keys[]] | unique", path))
    assert list(rows(text)[0]) == keys
    assert len(rows(text)) == int(pbwalk("query", "-n", "[inputs | 1] | add", path))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["convert", "--to", "json", "--raw-cells"], "--raw-cells needs --to csv"),
        (["query", ".", "--columns", "id"], "--columns needs --to csv"),
        (["convert", "--to", "csv", "--indent", "2"], "--indent is for another format"),
        (["query", ".", "-r", "--to", "csv"], "--raw-output is for another format"),
        (["convert", "--to", "csv", "--columns", "i"], 'no column "i"'),
        (["convert", "--to", "csv", "--columns", "id,"], "name is missing"),
    ],
)
def test_misuse(arguments, words):
    assert words in failure(*arguments, *SHOP, stdin="{}")


def test_an_edit_says_that_it_writes_no_table(tmp_path):
    result = run("edit", *SHOP, ".id = 1", "-o", tmp_path / "a.csv", stdin="{}")
    assert b"not the one that its name suggests" in result.stderr


def test_the_input_is_not_replaced(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text("{}\n")
    failure("convert", *SHOP, "--to", "csv", path, "-o", path)
    assert path.read_text() == "{}\n"
