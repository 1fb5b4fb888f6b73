load("//tools/build:tests.bzl", "pytest")

pytest(
    name = "value_test",
    srcs = glob(["test_*.py"]),
    data = ["values.proto"],
)
