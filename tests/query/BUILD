load("//tools/build:tests.bzl", "gtest", "pytest")

gtest(
    name = "api_test",
    srcs = ["api_test.cc"],
    data = ["cases.jq"],
    deps = ["//tests/support"],
)

gtest(
    name = "plan_test",
    size = "medium",
    srcs = [
        "plan_test.cc",
        "random_query.cc",
        "random_query.h",
    ],
    data = ["//tests/fuzz:schema"],
    tags = ["threads"],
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
