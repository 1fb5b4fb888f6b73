load("@rules_cc//cc:defs.bzl", "cc_library")

# The interpreter supplies the code when it loads the module.
cc_library(
    name = "headers",
    hdrs = glob(["include/**/*.h"]),
    includes = ["include"],
    visibility = ["//visibility:public"],
)
