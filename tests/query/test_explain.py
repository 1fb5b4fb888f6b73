"""`query --explain`. That plans give the right results is for plan_test.cc."""

import pytest

from tests.support.cli import SAMPLES, pbwalk, run

TREES = SAMPLES / "trees.tfrecord"


def test_a_limit_that_rules_out_the_plan_is_named():
    plan = pbwalk("query", "--explain", "--max-steps", 1000, ".features", TREES)
    assert plan.startswith("no plan, since the limit on steps is below")


@pytest.mark.parametrize("flags", [["--limit", "5"], ["--skip-corrupt"]])
def test_an_option_that_rules_out_batches_is_named(flags):
    result = run("query", "--explain", *flags, ".features", TREES)
    assert "a batch of records" in result.stdout.decode()
    assert f"one at a time under {flags[0]}," in result.stderr.decode()
