load("//tools/build:tests.bzl", "gtest", "pytest")

gtest(
    name = "api_test",
    srcs = ["api_test.cc"],
    data = ["cases.jq"],
    deps = ["//tests/support"],
)

pytest(
    name = "query_test",
    srcs = glob(["test_*.py"]),
    data = [
        "cases.jq",
        "generator.py",
        "oracle.py",
        "@pbwalk_tensorflow//:protos",
    ],
)
