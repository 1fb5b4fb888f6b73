load("//tools/build:tests.bzl", "pytest")

pytest(
    name = "tensor_test",
    srcs = glob(["test_*.py"]),
)
