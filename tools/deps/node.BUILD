load("@rules_cc//cc:defs.bzl", "cc_library")

# Node supplies the code when it loads the addon.
cc_library(
    name = "headers",
    hdrs = glob(["include/*.h"]),
    includes = ["include"],
    visibility = ["//visibility:public"],
)
