"""Links a C library and all that it needs into one object with a closed set of symbols."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

def _sealed_object_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    objects = []
    archives = []
    for linker_input in ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list():
        for library in linker_input.libraries:
            if library.pic_objects:
                objects += library.pic_objects
            else:
                archives.append(library.pic_static_library or library.static_library)
    output = ctx.actions.declare_file(ctx.label.name + ".o")
    ctx.actions.run(
        executable = ctx.file._script,
        arguments = [toolchain.compiler_executable, toolchain.objcopy_executable, output.path] +
                    [file.path for file in objects + archives] + [ctx.attr.runtime],
        inputs = depset(objects + archives, transitive = [toolchain.all_files]),
        outputs = [output],
        mnemonic = "Seal",
        use_default_shell_env = True,
    )
    return DefaultInfo(files = depset([output]))

sealed_object = rule(
    implementation = _sealed_object_impl,
    attrs = {
        "library": attr.label(providers = [CcInfo], mandatory = True),
        "runtime": attr.string(mandatory = True, doc = "The C++ library's archive, as the linker is told it."),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
        "_script": attr.label(default = ":seal.sh", allow_single_file = True),
    },
    toolchains = use_cpp_toolchain(),
)
