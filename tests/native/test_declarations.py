"""cdefs/ against the headers in TensorFlow's wheel, as judged by the C compiler."""

import re
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.harness.processes import ROOT
from tfbind import c_api

BUILD = runpy.run_path(str(ROOT / "build_ffi.py"))
INCLUDE = Path(c_api.library_path).parent / "include"
HEADERS = """tf_status tf_buffer tf_datatype tf_tensor tf_tstring c_api c_api_experimental eager/c_api
eager/c_api_experimental kernels ops""".split()


def without_comments(text):
    return re.sub(r"//[^\n]*|/\*.*?\*/", "", text, flags=re.DOTALL)


def their_prototypes():
    text = "".join(without_comments((INCLUDE / f"tensorflow/c/{name}.h").read_text()) for name in HEADERS)
    found = re.findall(r"TF_CAPI_EXPORT\s+(?:extern\s+)?([^;]*\([^;]*;)", text)
    return {re.search(r"(\w+)\s*\(", prototype)[1]: prototype for prototype in found}


def compile_errors(ours):
    """C refuses a second declaration that differs, and a false static assertion."""
    ours = without_comments(ours)
    theirs = their_prototypes()
    types = re.findall(r"typedef [^;{]*(?:\{[^}]*\}[^;]*)?;", ours)
    source = ["#include <stdbool.h>\n#include <stddef.h>", '#include "tensorflow/c/eager/c_api.h"']
    for definition in types:
        name = re.search(r"(\w+);$", definition)[1]
        if "{" not in definition:
            source.append(definition)
            continue
        for constant, value in re.findall(r"(\w+) = (\d+)", definition):
            source.append(f'_Static_assert({constant} == {value}, "{constant}");')
        if "struct" in definition:
            source.append(definition.replace(name, f"Our{name}"))
            source.append(f'_Static_assert(sizeof({name}) == sizeof(Our{name}), "{name}");')
            for field in set(re.findall(r"(\w+)(?:;\n|\)\()", definition)):
                source.append(
                    f'_Static_assert(offsetof({name}, {field}) == offsetof(Our{name}, {field}), "{field}");'
                )
    for definition in types:
        ours = ours.replace(definition, "")
    source += [theirs[name] for name in BUILD["function_names"](ours)] + [ours]
    command = [shutil.which("cc"), "-fsyntax-only", "-xc", f"-I{INCLUDE}", "-"]
    done = subprocess.run(command, input="\n".join(source), capture_output=True, text=True)
    return done.stderr if done.returncode else ""


def test_every_declaration_matches_the_headers():
    assert compile_errors(BUILD["declarations"]()) == ""


@pytest.mark.parametrize(
    "right, wrong",
    [("int64_t TF_Dim(", "int TF_Dim("), ("TF_INT64 = 9", "TF_INT64 = 8"), ("opaque[3]", "opaque[2]")],
)
def test_a_wrong_declaration_is_caught(right, wrong):
    assert compile_errors(BUILD["declarations"]().replace(right, wrong))


def test_every_declared_function_is_offered():
    assert set(BUILD["function_names"](BUILD["declarations"]())) <= set(dir(c_api.lib))


def test_the_protos_are_current():
    tool = runpy.run_path(str(ROOT / "tools" / "generate_protos.py"))
    assert tool["generate"]() == tool["TARGET"].read_bytes()
