load("@rules_cc//cc:defs.bzl", "cc_library")
load(":prefix.bzl", "PREFIX")

cc_library(
    name = "gtest_main",
    testonly = True,
    hdrs = glob(["include/**/*.h"]),
    includes = ["include"],
    linkopts = [
        "-L%s/lib" % PREFIX,
        "-Wl,-rpath,%s/lib" % PREFIX,
        "-lgmock_main",
        "-lgmock",
        "-lgtest",
        "-l:libstdc++.so.6",
    ],
    visibility = ["//visibility:public"],
)
