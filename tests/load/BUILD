load("//tools/build:tests.bzl", "gtest", "pytest")

gtest(
    name = "api_test",
    srcs = ["api_test.cc"],
    deps = ["//tests/support"],
)

pytest(
    name = "load_test",
    srcs = glob(["test_*.py"]),
    data = ["trees.py"],
)
