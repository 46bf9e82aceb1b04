"""Build one wheel, and run tools/smoke.py on it with each TensorFlow and Python that the docs name.

Usage: python tools/versions.py OLDEST_PYTHON NEWEST_PYTHON [FOLDER]
The environments take about 5 GB in FOLDER (default .venv-versions), and are used again by later runs.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def dependencies() -> list[str]:
    """What pyproject.toml requires, apart from TensorFlow."""
    [listed] = re.findall(r"^dependencies = \[(.*?)\]", (ROOT / "pyproject.toml").read_text(), re.S | re.M)
    return [item for item in re.findall(r'"(.+?)"', listed) if not item.startswith("tensorflow")]


def trials(oldest: str, newest: str) -> dict[str, tuple[str, str, list[str]]]:
    """By name: the interpreter, TensorFlow, and the other packages."""
    latest = dependencies()
    floors = [item.replace(">=", "==") for item in latest]
    return {
        "2.16-floors": (oldest, "tensorflow-cpu==2.16.*", floors),
        "2.19": (oldest, "tensorflow-cpu==2.19.*", [*latest, "numpy<2.2", "protobuf<6", "ml_dtypes<0.6"]),
        "2.22-oldest-python": (oldest, "tensorflow==2.22.*", latest),
        "2.22-newest-python": (newest, "tensorflow==2.22.*", latest),
    }


def install(python: Path, *args: object) -> None:
    """Run pip in an environment."""
    quiet = ["--quiet", "--no-compile", "--disable-pip-version-check", "--no-warn-conflicts"]
    subprocess.run([python, "-m", "pip", "install", *quiet, *map(str, args)], check=True)


def prepare(folder: Path, interpreter: str, tensorflow: str, packages: list[str]) -> Path:
    """The Python of an environment with these packages. TensorFlow's own dependencies are left out."""
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([interpreter, "-m", "venv", folder], check=True)
    install(python, "--no-deps", tensorflow)
    install(python, *packages)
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
    for name, trial in trials(oldest, newest).items():
        python = prepare(home / name, *trial)
        install(python, "--no-deps", "--force-reinstall", wheel)
        with tempfile.TemporaryDirectory() as empty:
            if subprocess.run([python, "-I", ROOT / "tools" / "smoke.py"], cwd=empty).returncode:
                failed.append(name)
    print(f"{wheel.name} failed on {', '.join(failed)}" if failed else f"{wheel.name} passed everywhere")
    return len(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
