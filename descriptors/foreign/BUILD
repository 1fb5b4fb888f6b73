load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "foreign",
    textual_hdrs = ["signatures.inc"],
    visibility = ["//engine/records:__pkg__"],
)
