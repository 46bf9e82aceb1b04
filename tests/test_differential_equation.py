import re
import runpy
import sys
from pathlib import Path


def test_the_example_finds_the_solution(tmp_path, monkeypatch, capsys):
    plot = tmp_path / "plot.png"
    monkeypatch.setattr(sys, "argv", ["example", "--steps", "500", "--output", str(plot)])
    runpy.run_path(str(Path(__file__).parents[1] / "examples/differential_equation.py"), run_name="__main__")
    assert float(re.search(r"largest error: (\S+)", capsys.readouterr().out)[1]) < 0.05
    assert plot.read_bytes().startswith(b"\x89PNG")
