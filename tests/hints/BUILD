load("//tools/build:tests.bzl", "pytest")

pytest(
    name = "hints_test",
    srcs = glob(["test_*.py"]),
    data = [
        "//descriptors:hints",
    ],
)
