load("//tools/build:tests.bzl", "gtest", "pytest")

gtest(
    name = "api_test",
    srcs = ["api_test.cc"],
    deps = ["//tests/support"],
)

pytest(
    name = "report_test",
    srcs = glob(["test_*.py"]),
    data = [
        "shop.proto",
        "shop.txtpb",
        "//tests/records:records.py",
        "@pbwalk_tensorflow//:protos",
    ],
)
