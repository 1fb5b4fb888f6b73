"""Test rules: GoogleTest, and pytest in the environment of the oracles."""

load("@pbwalk_oracles//:prefix.bzl", ORACLES = "PREFIX")
load("@rules_cc//cc:defs.bzl", "cc_test")
load(":defs.bzl", "WARNINGS")

# Optimising or instrumenting the bodies of tests costs far more time than it is worth.
TEST_OPTIONS = WARNINGS + ["-O0", "-U_FORTIFY_SOURCE"] + select({
    "//tools/build:sanitizer": ["-DPBW_SANITIZED", "-fno-sanitize=address,undefined"],
    "//conditions:default": [],
})

def gtest(name, srcs, deps = [], size = "small", **attrs):
    cc_test(
        name = name,
        srcs = srcs,
        size = size,
        copts = TEST_OPTIONS,
        deps = deps + ["//tools/deps:gtest_main"],
        **attrs
    )

def pytest(name, srcs, data = [], env = {}, prefix = ORACLES, size = "medium", **attrs):
    """Runs pytest with $PBWALK naming the command, and the oracles on PATH.

    Args:
      name: the test's name.
      srcs: the files to collect tests from.
      data: other files the tests need.
      env: more environment variables.
      prefix: the conda environment to run in.
      size: Bazel's test size.
      **attrs: passed to sh_test.
    """
    native.sh_test(
        name = name,
        srcs = ["//tools/build:pytest.sh"],
        args = ["$(rootpath %s)" % src for src in srcs],
        data = srcs + data + ["//:pbwalk", "//tests/support:python", "//tools/build:runnable.sh"],
        env = env | {"ORACLES": prefix, "PBWALK": "$(rootpath //:pbwalk)"},
        size = size,
        **attrs
    )
