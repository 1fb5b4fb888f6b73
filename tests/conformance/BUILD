load("@pbwalk_conformance//:prefix.bzl", "PREFIX")
load("//tools/build:defs.bzl", "c_binary")

genrule(
    name = "embed_schemas",
    srcs = ["@pbwalk_conformance//:schemas"],
    outs = ["schemas.c"],
    cmd = "$(execpath embed.sh) $(SRCS) >$@",
    tools = ["embed.sh"],
)

c_binary(
    name = "testee",
    srcs = [
        "schemas.c",
        "schemas.h",
        "testee.c",
    ],
    deps = ["//:libpbwalk"],
)

sh_test(
    name = "conformance_test",
    size = "medium",
    srcs = ["run.sh"],
    args = [
        PREFIX,
        "$(rootpath @pbwalk_conformance//:runner)",
        "$(rootpath :testee)",
    ],
    data = [
        ":testee",
        "//tools/build:runnable.sh",
        "@pbwalk_conformance//:runner",
    ],
    tags = ["vectors"],
)
