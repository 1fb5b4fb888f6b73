filegroup(
    name = "samples",
    testonly = True,
    srcs = glob(["samples/**"]),
    visibility = ["//visibility:public"],
)
