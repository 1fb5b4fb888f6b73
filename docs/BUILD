filegroup(
    name = "pages",
    srcs = glob([
        "*.md",
        "*.svg",
    ]),
    visibility = ["//tests:__subpackages__"],
)
