"""Every block of each page runs: `sh` blocks, then the `python` blocks in order."""

import os
import re
import sys
from pathlib import Path

import pytest

from tests.distribute.clusters import isolated
from tests.harness.checkouts import copy_of_the_repository, lend_packages
from tests.harness.processes import ROOT, run_python

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
# The workers of a cluster are on this machine, and both must run.
ON_ONE_MACHINE = {
    r"node(\d):2222": r"127.0.0.1:2722\1",
    r'^(TF_CONFIG=.*"index": )0(.*)': r"\g<1>1\2 & \g<1>0\2; wait $!",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(), re.DOTALL | re.MULTILINE)


def run_shell(script, folder):
    for pattern, replacement in ON_ONE_MACHINE.items():
        script = re.sub(pattern, replacement, script, flags=re.MULTILINE)
    tools, env = Path(sys.executable).parent, {}
    if "make " in script:  # in a clone, whose own run of the tests is one file of them
        folder = copy_of_the_repository(folder / "clone")
        tools = folder / ".venv" / "bin"
        env = lend_packages(folder) | {
            "PYTEST_ADDOPTS": "tests/robustness/test_bad_input_tables.py",
            "MAKEFLAGS": "",
        }
    else:
        for name in ("tests", "tools"):
            (folder / name).symlink_to(ROOT / name)
    code = "import os, sys; os.chdir(sys.argv[1]); os.execlp('sh', 'sh', '-ec', sys.argv[2])"
    done = isolated(
        "-c",
        code,
        folder,
        script,
        timeout=280,
        env=env | {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"},
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "(?:python|sh)")])
def test_the_blocks_run(page, tmp_path):
    program = tmp_path / "train.py"  # a file, since converting control flow needs the source
    program.write_text("\n".join(blocks(page, "python")))
    if blocks(page, "sh"):
        run_shell("".join(blocks(page, "sh")), tmp_path)
    code = "import runpy; runpy.run_path('train.py', run_name='__main__')"
    run_python(code, cwd=tmp_path, block="tensorflow" not in program.read_text())


@pytest.mark.parametrize("page", PAGES)
def test_no_block_is_left_out(page):
    assert PAGES[page].read_text().count("```") == 2 * len(blocks(page, "(?:python|sh)"))


@pytest.mark.parametrize("page", PAGES)
def test_links_and_make_targets_lead_somewhere(page):
    text = PAGES[page].read_text()
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", text, flags=re.DOTALL | re.MULTILINE)
    for target in re.findall(r"\]\((?!http)([^)#]+)", prose):
        assert (PAGES[page].parent / target).exists(), target
    for target in re.findall(r"`make (\w+)", text):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text(), target
