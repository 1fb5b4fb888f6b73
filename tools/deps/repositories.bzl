"""The external repositories of pbwalk: one for each conda environment or Debian package."""

def _link_licenses(ctx, prefix):
    """Links each package's licences, which conda leaves in its cache, and returns their target."""
    for record in ctx.path(prefix + "/conda-meta").readdir():
        if record.basename.endswith(".json"):
            package = json.decode(ctx.read(record))
            licenses = ctx.path(package.get("extracted_package_dir", prefix) + "/info/licenses")

            # PCRE2's package has only a pointer there.
            installed = ctx.path("%s/share/doc/%s/LICENCE.md" % (prefix, package["name"]))
            if installed.exists:
                ctx.symlink(installed, "licenses/%s/LICENCE.md" % package["name"])
            elif licenses.exists:
                ctx.symlink(licenses, "licenses/" + package["name"])
    return """
filegroup(
    name = "licenses",
    srcs = glob(["licenses/**"]),
    visibility = ["//visibility:public"],
)
"""

def _conda_repository_impl(ctx):
    packages = ctx.path(ctx.attr.packages)
    installer = ctx.path(Label("//tools/deps:install.sh"))
    ctx.watch(packages)
    ctx.report_progress("Installing " + packages.basename)
    result = ctx.execute([installer, packages.basename.removesuffix(".txt")], timeout = 3600)
    if result.return_code != 0:
        fail(result.stderr)
    prefix = result.stdout.strip()
    for name, target in ctx.attr.links.items():
        ctx.symlink(prefix + "/" + target, name)
    ctx.file("prefix.bzl", "PREFIX = %r\n" % prefix)
    ctx.file("BUILD", ctx.read(ctx.attr.build_file) + _link_licenses(ctx, prefix) if ctx.attr.build_file else "")

_conda_repository = repository_rule(
    implementation = _conda_repository_impl,
    attrs = {
        "build_file": attr.label(),
        "links": attr.string_dict(doc = "Paths in the repository, to paths in the prefix."),
        "packages": attr.label(mandatory = True),
    },
    environ = ["PBWALK_CACHE", "XDG_CACHE_HOME"],
)

def conda_repository(name, links = None):
    """Declares @pbwalk_NAME from NAME.txt and, if it has links, NAME.BUILD.

    The environment is installed when a target first needs it. Its prefix is
    PREFIX in @pbwalk_NAME//:prefix.bzl.

    Args:
      name: the environment's name.
      links: paths in the repository, to paths in the prefix.
    """
    _conda_repository(
        name = "pbwalk_" + name,
        packages = Label("//tools/deps:%s.txt" % name),
        build_file = Label("//tools/deps:%s.BUILD" % name) if links else None,
        links = links or {},
    )

def unpack_debian(ctx, packages):
    """Returns the folder that Debian packages are unpacked in.

    Args:
      ctx: a repository rule's context.
      packages: their names.

    Returns:
      An absolute path.
    """
    result = ctx.execute([ctx.path(Label("//tools/deps:debian.sh"))] + packages, timeout = 3600)
    if result.return_code != 0:
        fail("pbwalk's build needs apt-get to fetch %s, which failed.\n%s" % (", ".join(packages), result.stderr))
    return result.stdout.strip()

def _debian_repository_impl(ctx):
    root = unpack_debian(ctx, ctx.attr.packages)
    for name, target in ctx.attr.links.items():
        if "{triplet}" in target:
            folders = [folder.basename for folder in ctx.path(root + "/usr/lib").readdir()]
            target = target.format(triplet = [folder for folder in folders if "-linux-" in folder][0])
        ctx.symlink(root + "/" + target, name)
    ctx.file("BUILD", ctx.read(ctx.attr.build_file))

_debian_repository = repository_rule(
    implementation = _debian_repository_impl,
    attrs = {
        "build_file": attr.label(mandatory = True),
        "links": attr.string_dict(),
        "packages": attr.string_list(mandatory = True),
    },
    environ = ["PBWALK_CACHE", "XDG_CACHE_HOME"],
)

def debian_repository(name, packages, links):
    """Declares @pbwalk_NAME from NAME.BUILD, for what conda-forge lacks.

    Args:
      name: the library's name.
      packages: the Debian packages that hold it.
      links: paths in the repository, to paths in the packages. {triplet} stands for the folder
        that is named for their processor and system.
    """
    _debian_repository(
        name = "pbwalk_" + name,
        packages = packages,
        build_file = Label("//tools/deps:%s.BUILD" % name),
        links = links,
    )

def _native_python_impl(ctx):
    ctx.file("BUILD")
    ctx.file("python/BUILD")
    ctx.file("python/defs.bzl", "\n".join([
        "def %s(**attrs):\n    native.%s(**attrs)\n" % (rule, rule)
        for rule in ["py_binary", "py_library", "py_test"]
    ]))

# Bazel's own tools load rules_python even in a C build; this saves the download.
native_rules_python = repository_rule(implementation = _native_python_impl)

# buildifier: disable=unnamed-macro
def pbwalk_dependencies():
    """Declares what the library and the command need."""
    conda_repository("upb", {
        "include": "include",
        "libupb.a": "lib/libupb.a",
    })
    conda_repository("static", {
        "include": "include",
        "lib": "lib",
    })
    conda_repository("glibc")
    conda_repository("yaml", {
        "include": "include",
        "lib": "lib",
    })
    debian_repository("libdeflate", ["libdeflate-dev"], {
        "include": "usr/include",
        "libdeflate.a": "usr/lib/{triplet}/libdeflate.a",
        "licenses/libdeflate/copyright": "usr/share/doc/libdeflate-dev/copyright",
    })
    debian_repository("libmd", ["libmd-dev"], {
        "include": "usr/include",
        "libmd.a": "usr/lib/{triplet}/libmd.a",
        "licenses/libmd/copyright": "usr/share/doc/libmd-dev/copyright",
    })
    conda_repository("googleapis", {"google": "lib/python3.11/site-packages/google"})
    conda_repository("onnx", {"onnx": "lib/python3.11/site-packages/onnx"})
    conda_repository("tensorflow", {
        root: "lib/python3.12/site-packages/tensorflow/include/" + root
        for root in ["tensorflow/core", "xla/tsl/protobuf"]
    })
