filegroup(
    name = "protos",
    srcs = glob([
        "google/api/*.proto",
        "google/rpc/**/*.proto",
        "google/type/*.proto",
    ]),
    visibility = ["//visibility:public"],
)
