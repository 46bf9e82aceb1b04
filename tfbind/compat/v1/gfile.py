"""`io.gfile` under its old names."""

import typing as _typing

from tfbind._namespaces import serve_lazily
from tfbind.compat._fallback import adapt
from tfbind.io.gfile import GFile

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.gfile import *  # noqa: F403

FastGFile = Open = GFile
Copy = adapt("io.gfile.copy", "oldpath>src newpath>dst overwrite=False")
DeleteRecursively = adapt("io.gfile.rmtree", "dirname>path")
Exists = adapt("io.gfile.exists", "filename>path")
Glob = adapt("io.gfile.glob", "filename>pattern")
IsDirectory = adapt("io.gfile.isdir", "dirname>path")
ListDirectory = adapt("io.gfile.listdir", "dirname>path")
MakeDirs = adapt("io.gfile.makedirs", "dirname>path")
MkDir = adapt("io.gfile.mkdir", "dirname>path")
Remove = adapt("io.gfile.remove", "filename>path")
Rename = adapt("io.gfile.rename", "oldname>src newname>dst overwrite=False")
Stat = adapt("io.gfile.stat", "filename>path")
Walk = adapt("io.gfile.walk", "top in_order>topdown=True")

__all__ = [
    "Copy",
    "DeleteRecursively",
    "Exists",
    "FastGFile",
    "GFile",
    "Glob",
    "IsDirectory",
    "ListDirectory",
    "MakeDirs",
    "MkDir",
    "Open",
    "Remove",
    "Rename",
    "Stat",
    "Walk",
]
serve_lazily(__name__)
