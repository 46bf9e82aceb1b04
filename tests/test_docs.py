"""Every block of each page runs, in an empty folder: `sh` blocks, then the `python` blocks in order.

A `py` block quotes the package, and must be found in it.
"""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.distribute.clusters import isolated
from tests.harness.processes import ROOT, run_python

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
# What makes a command quick and keeps it offline. test_packaging.py installs for real, and runs the demo.
SHORTENED = {
    r"^make ": f"make --dry-run -C {shlex.quote(str(ROOT))} ",
    r"^pip install \.": f"pip install --dry-run --no-deps --no-index --no-build-isolation {shlex.quote(str(ROOT))}",
    r"^(python -m tools\.fuzz functions .*)": r"\1 --cases 1 --only sparse.reshape",
    r"^(python -m tools\.fuzz (?!functions).*)": r"\1 --help",  # it would first run every record
    # An empty library of the same name spares the linker TensorFlow's.
    r'^(cc .*) ("\$folder/(.*)")': r"test -f \2; cc -shared -o empty.so -Wl,-soname,\3 -xc /dev/null; \1 empty.so",
    r"node(\d):2222": r"127.0.0.1:2722\1",
    r'^(TF_CONFIG=.*"index": )0(.*)': r"\g<1>1\2 & \g<1>0\2; wait $!",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(), re.DOTALL | re.MULTILINE)


def run_shell(script, folder):
    for pattern, replacement in SHORTENED.items():
        script = re.sub(pattern, replacement, script, flags=re.MULTILINE)
    for name in ("tests", "tools"):
        (folder / name).symlink_to(ROOT / name)
    code = "import os, sys; os.chdir(sys.argv[1]); os.execlp('sh', 'sh', '-ec', sys.argv[2])"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = isolated("-c", code, folder, script, env={"PATH": path})
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "(?:python|sh)")])
def test_the_blocks_run(page, tmp_path):
    program = tmp_path / "train.py"  # a file, since converting control flow needs the source
    program.write_text("\n".join(blocks(page, "python")))
    if blocks(page, "sh"):
        run_shell("".join(blocks(page, "sh")), tmp_path)
    code = "import runpy; runpy.run_path('train.py', run_name='__main__')"
    run_python(code, cwd=tmp_path, block="assert_matches_tensorflow" not in program.read_text())


def test_excerpts_are_in_the_source_and_no_block_is_left_out():
    source = "".join(path.read_text() for path in (ROOT / "tfbind").rglob("*.py"))
    for page, path in PAGES.items():
        assert [block for block in blocks(page, "py") if block not in source] == []
        assert path.read_text().count("```") == 2 * len(blocks(page, "(?:python|py|sh)")), page


@pytest.mark.parametrize("page", PAGES)
def test_links_and_make_targets_lead_somewhere(page):
    text = PAGES[page].read_text()
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", text, flags=re.DOTALL | re.MULTILINE)
    for target in re.findall(r"\]\((?!http)([^)#]+)", prose):
        assert (PAGES[page].parent / target).exists(), target
    for target in re.findall(r"`make (\w+)", text):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text(), target
