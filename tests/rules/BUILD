load("//tools/build:tests.bzl", "pytest")

pytest(
    name = "rules_test",
    srcs = glob(["test_*.py"]),
)
