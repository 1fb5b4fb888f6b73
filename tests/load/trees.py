"""Small trees of .proto files, in the working folder."""

from pathlib import Path


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)


def proto(path, package, body, *imports, syntax="proto3"):
    lines = [f'syntax = "{syntax}";', f"package {package};" if package else ""]
    write(path, "\n".join([*lines, *(f'import "{name}";' for name in imports), body, ""]))
