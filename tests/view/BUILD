load("//tools/build:tests.bzl", "gtest")

gtest(
    name = "view_test",
    srcs = [
        "backends_test.cc",
        "faults_test.cc",
    ],
    deps = [
        "//engine/tree",
        "//engine/view",
        "//tests/support",
    ],
)
