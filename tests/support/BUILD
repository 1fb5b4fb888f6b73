load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/build:tests.bzl", "TEST_OPTIONS")

package(
    default_testonly = True,
    default_visibility = ["//visibility:public"],
)

cc_library(
    name = "support",
    srcs = ["random.cc"],
    hdrs = [
        "random.h",
        "stack.h",
        "support.h",
    ],
    copts = TEST_OPTIONS,
    data = ["//tests/data:samples"],
    deps = [
        "//:libpbwalk",
        "//tools/deps:gtest_main",
    ],
)

filegroup(
    name = "python",
    srcs = glob(["*.py"]) + ["//tests/data:samples"],
)
