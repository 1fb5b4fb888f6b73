load("//tools/build:tests.bzl", "pytest")

pytest(
    name = "compat_test",
    srcs = glob(["test_*.py"]),
    data = ["//tests/compiler:generator.py"],
)
