load("//tools/build:tests.bzl", "gtest")

gtest(
    name = "base_test",
    srcs = ["base_test.cc"],
    deps = ["//engine/base"],
)
