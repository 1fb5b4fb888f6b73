load("//tools/build:tests.bzl", "pytest")

pytest(
    name = "cli_test",
    srcs = glob(["test_*.py"]),
    data = ["//tests/records:records.py"],
)
