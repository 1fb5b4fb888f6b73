load("//tools/build:tests.bzl", "gtest")

gtest(
    name = "schema_test",
    srcs = ["schema_test.cc"],
    deps = ["//tests/support"],
)
