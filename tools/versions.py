"""Build one wheel, and run tools/smoke.py on it with each TensorFlow, Keras and Python that the docs name.

Usage: python tools/versions.py OLDEST_PYTHON NEWEST_PYTHON [FOLDER]
The environments take about 10 GB in FOLDER (default .venv-versions), and are used again by later runs.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def floors() -> list[str]:
    """The oldest version of each requirement in pyproject.toml, apart from TensorFlow."""
    [listed] = re.findall(r"^dependencies = \[(.*?)\]", (ROOT / "pyproject.toml").read_text(), re.S | re.M)
    return [x.replace(">=", "==") for x in re.findall(r'"(.+?)"', listed) if not x.startswith("tensorflow")]


def trials(oldest: str, newest: str) -> dict[str, tuple[str, list[str]]]:
    """By name: the interpreter, and what pip must fit to the wheel's own requirements."""
    return {
        "2.16-floors": (oldest, ["tensorflow==2.16.*", *floors()]),
        "2.19": (oldest, ["tensorflow==2.19.*"]),
        "2.22-oldest-python": (oldest, ["tensorflow==2.22.*"]),
        "2.22-newest-python": (newest, []),
    }


def prepare(folder: Path, interpreter: str, wheel: Path, pins: list[str]) -> Path:
    """The Python of an environment in which pip has resolved the wheel, and found no conflict."""
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([interpreter, "-m", "venv", folder], check=True)
    pip = [str(python), "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "--no-compile", "--upgrade", wheel, *pins], check=True)
    subprocess.run([*pip, "install", "--no-compile", "--no-deps", "--force-reinstall", wheel], check=True)
    subprocess.run([*pip, "check"], check=True)
    return python


def build_wheel(folder: Path) -> Path:
    """A wheel of the work tree, built through the sdist so that nothing stale gets in."""
    shutil.rmtree(folder, ignore_errors=True)
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return next(folder.glob("*.whl"))


def main(oldest: str, newest: str, folder: str = ".venv-versions") -> int:
    """Run all trials, and return how many failed."""
    home = Path(folder).resolve()
    wheel = build_wheel(home / "dist")
    failed = []
    for name, (interpreter, pins) in trials(oldest, newest).items():
        python = prepare(home / name, interpreter, wheel, pins)
        with tempfile.TemporaryDirectory() as empty:
            command = [python, "-I", "-X", "faulthandler", ROOT / "tools" / "smoke.py"]
            if status := subprocess.run(command, cwd=empty).returncode:
                failed.append(f"{name} (status {status})")
    print(f"{wheel.name} failed on {', '.join(failed)}" if failed else f"{wheel.name} passed everywhere")
    return len(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
