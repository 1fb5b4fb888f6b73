load("//tools/build:tests.bzl", "gtest", "pytest")

gtest(
    name = "api_test",
    srcs = ["api_test.cc"],
    deps = ["//tests/support"],
)

pytest(
    name = "inspect_test",
    srcs = glob(["test_*.py"]),
    data = [
        "shop.proto",
        "shop.txtpb",
    ],
)
