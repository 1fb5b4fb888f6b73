"""Turns .proto files into the tables of builtin.h."""

def _import_name(ctx, file, bundle):
    if file.owner.workspace_name == ctx.label.workspace_name:
        return bundle + "/" + file.basename
    return file.owner.name.removeprefix("include/")

def _embed_schemas(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".c")
    args = ctx.actions.args().add(out)
    for target, bundle in ctx.attr.bundles.items():
        for file in target.files.to_list():
            args.add_all([bundle, _import_name(ctx, file, bundle), file])
    for file in ctx.files.library:
        args.add_all(["-", _import_name(ctx, file, None), file])
    args.add("--hints")
    for target, bundle in ctx.attr.hints.items():
        args.add_all([bundle] + target.files.to_list())
    ctx.actions.run(
        executable = ctx.file._run,
        arguments = [ctx.executable._embed.path, args],
        tools = [ctx.executable._embed],
        use_default_shell_env = True,
        inputs = ctx.files.bundles + ctx.files.library + ctx.files.hints,
        outputs = [out],
        mnemonic = "EmbedSchemas",
    )
    return [DefaultInfo(files = depset([out]))]

embed_schemas = rule(
    implementation = _embed_schemas,
    attrs = {
        "bundles": attr.label_keyed_string_dict(
            allow_files = [".proto"],
            doc = "From files to their bundle. One of this repository is imported as BUNDLE/NAME.",
        ),
        "hints": attr.label_keyed_string_dict(
            allow_files = [".txtpb"],
            doc = "From a hints file to its bundle.",
        ),
        "library": attr.label_list(
            allow_files = [".proto"],
            doc = "Files that are in no bundle, and are kept only as source.",
        ),
        # Built for the target, so that it shares its objects with the library.
        "_embed": attr.label(default = "//descriptors:embed", executable = True, cfg = "target"),
        "_run": attr.label(default = "//tools/build:run", allow_single_file = True),
    },
)
