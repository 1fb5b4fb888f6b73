"""Generated schemas and their mutations get protoc's verdict, and protoc's bytes.

PBWALK_SEEDS=FIRST:END runs other seeds.
"""

import os

import pytest

from tests.compiler.compare import compare
from tests.compiler.generator import OPTIONS, Generator

SEEDS = range(*map(int, os.environ.get("PBWALK_SEEDS", "0:40").split(":")))


@pytest.mark.parametrize("seed", SEEDS)
def test_generated(seed, tmp_path):
    (tmp_path / "options.proto").write_text(OPTIONS)
    generator = Generator(seed)
    tokens = generator.tokens()
    flags = ["--include_source_info", *["--retain_options"] * (seed % 3 == 0)]
    (tmp_path / "a.proto").write_text(generator.layout(tokens))
    assert compare("a.proto", *flags, cwd=tmp_path), "the generator's schema is not valid"
    for _ in range(4):
        (tmp_path / "a.proto").write_text(generator.layout(generator.mutate(tokens)))
        compare("a.proto", *flags, cwd=tmp_path)
