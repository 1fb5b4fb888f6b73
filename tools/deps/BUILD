exports_files(glob(["*"]))

# Each library that is linked in, as it was built for the target's processor.
[
    alias(
        name = name,
        testonly = name == "gtest_main",
        actual = select({
            "//tools/arm:aarch64": "//tools/arm:upb" if name == "upb" else "@pbwalk_static_aarch64//:" + name,
            "//conditions:default": "@pbwalk_%s//:%s" % (repository, name),
        }),
        visibility = ["//visibility:public"],
    )
    for name, repository in {
        "gtest_main": "gtest",
        "libdeflate": "libdeflate",
        "libmd": "libmd",
        "pcre2": "static",
        "upb": "upb",
        "xxhash": "static",
        "yaml": "yaml",
        "zlib": "static",
        "zstd": "static",
    }.items()
]
