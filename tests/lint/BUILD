load("//tools/build:tests.bzl", "pytest")

pytest(
    name = "lint_test",
    srcs = glob(["test_*.py"]),
    data = ["//tools/build:rules.py"],
)
