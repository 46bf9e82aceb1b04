"""Compile the declarations in cdefs/ and our C in csrc/ into the extension tfbind._native._ffi.

The extension links only to libc. Each TF_* name is a pointer that tfb_load fills in at run time, so
building needs no TensorFlow and one wheel serves every version of it.
"""

import contextlib
import io
import re
import sys
from pathlib import Path

import cffi
from cffi import FFI, recompiler

ROOT = Path(__file__).resolve().parent
# A header may use the types of those before it. Headers that are not listed come last.
ORDER = ["status", "buffer", "tensor", "string", "graph", "function", "session", "eager"]
SOURCES = [
    "imports.c",
    "allocation.c",
    "onednn.c",
    "wrappers.c",
    "symbols.c",
    "stderr.c",
    "handles.c",
    "host.c",
    "sequences.c",
    "bases.c",
    "stacks.c",
    "interrupts.c",
    "views.c",
    "cost.c",
    "crc32c.c",
    "records.c",
    "checkpoints.c",
    "plan.c",
    "execute.c",
    "log.c",
    "gate.c",
    "threads.c",
    "callbacks.c",
    "dlpack.c",
    "finalizers.c",
    "listening.c",
]


def declarations() -> str:
    """The text of all headers in cdefs/."""
    rest = sorted(path.stem for path in (ROOT / "cdefs").glob("*.h") if path.stem not in ORDER)
    return "\n".join((ROOT / "cdefs" / f"{name}.h").read_text() for name in ORDER + rest)


def function_names(text: str) -> list[str]:
    """The TensorFlow functions that `text` declares."""
    return re.findall(r"\b(TFE?_\w+)\((?!\*)", re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL))


def check_wrappers() -> None:
    """Refuse a cffi whose wrappers do not give up the GIL in the way that csrc/wrappers.c changes."""
    sample, code = FFI(), io.StringIO()
    sample.cdef("void tfb_sample(void);")
    with contextlib.redirect_stdout(None):
        recompiler.make_c_source(sample, "sample", "/* ours */", code)
    wrapper = r"/\* ours \*/.*\b_cffi_f_tfb_sample\([^}]*\bPy_BEGIN_ALLOW_THREADS\b.*\bPy_END_ALLOW_THREADS\b"
    if not re.search(wrapper, code.getvalue(), re.DOTALL):
        raise RuntimeError(f"tfbind cannot be built with cffi {cffi.__version__}. Install an earlier one.")


def _make_builder() -> FFI:
    check_wrappers()
    theirs = declarations()
    ours = (ROOT / "csrc" / "tfbind.h").read_text()
    names = function_names(theirs)
    source = [
        "#include <stdbool.h>\n#include <stdint.h>",
        theirs,
        ours,
        *(f"static __typeof__({name})* p_{name};\n#define {name} (*p_{name})" for name in names),
        "#define SYMBOLS " + " ".join(f'{{"{name}", (void**)&p_{name}}},' for name in names),
        *(f'#line 1 "csrc/{name}"\n' + (ROOT / "csrc" / name).read_text() for name in SOURCES),
    ]
    ffi = FFI()
    ffi.cdef(theirs + ours)
    ffi.set_source(
        "tfbind._native._ffi",
        "\n".join(source),
        libraries=["dl"],
        define_macros=[("Py_LIMITED_API", "0x030A0000")],
        extra_compile_args=["-O2"],
    )
    return ffi


builder = _make_builder()

if __name__ == "__main__":
    home = Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT  # the folder that holds the package
    built = Path(builder.compile(tmpdir=str(home / "build"), target="_ffi.abi3.so"))
    built.replace(home / "tfbind" / "_native" / built.name)
