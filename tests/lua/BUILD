load("@pbwalk_lua//:prefix.bzl", LUA = "PREFIX")
load("//tools/build:tests.bzl", "pytest")

pytest(
    name = "lua_test",
    srcs = ["test_lua.py"],
    data = [
        "binding_test.lua",
        "//bindings/lua:pbwalk.so",
        "//docs:pages",
    ],
    env = {"LUA": LUA + "/bin/lua"},
    # The interpreter is not built with the sanitizers, so it cannot load a module that is.
    tags = ["no_sanitizer"],
)
