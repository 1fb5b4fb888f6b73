load("//tools/build:tests.bzl", "gtest")

gtest(
    name = "crc32c_test",
    srcs = ["crc32c_test.cc"],
    tags = ["vectors"],
    deps = ["//engine/base"],
)

gtest(
    name = "gzip_test",
    srcs = ["gzip_test.cc"],
    tags = ["threads"],
    deps = [
        "//engine/envelope",
        "//tools/deps:zlib",
    ],
)
