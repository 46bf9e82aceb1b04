"""The `python` blocks of each page run in order, in an empty folder. `py` blocks are excerpts: they parse."""

import ast
import re

import pytest

from tests.harness.processes import ROOT, run_python

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_blocks_run(page, tmp_path):
    program = tmp_path / "page.py"  # a file, since converting control flow needs the source
    program.write_text("\n".join(blocks(page, "python")))
    code = "import runpy; runpy.run_path('page.py', run_name='__main__')"
    run_python(code, cwd=tmp_path, block="assert_matches_tensorflow" not in program.read_text())


@pytest.mark.parametrize("page", PAGES)
def test_excerpts_parse_and_links_lead_somewhere(page):
    for block in blocks(page, "py"):
        ast.parse(block)
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", PAGES[page].read_text(), flags=re.DOTALL | re.MULTILINE)
    for target in re.findall(r"\]\((?!http)([^)#]+)", prose):
        assert (PAGES[page].parent / target).exists(), target
