"""Draw docs/performance.png from the ratios in the tables of docs/performance.md."""

import re
from collections.abc import Iterator
from pathlib import Path

from matplotlib.figure import Figure

PAGE = Path(__file__).resolve().parents[1] / "docs" / "performance.md"
COLORS = {"TensorFlow": "#e8710a", "PyTorch": "#5e35b1", "JAX": "#00897b"}


def _rows() -> Iterator[tuple[str, str, float]]:
    """The work, the peer and the last ratio of each row that names a peer."""
    head = ""
    for line in PAGE.read_text().splitlines():
        if found := re.match(r"\| (\w+) \| ResNet", line):
            head = f"{found[1]} at real size: "
        elif line.startswith("## "):
            head = ""
        elif found := re.match(rf"\| (.+), beside ({'|'.join(COLORS)}) \|.* ([\d.]+)×", line):
            yield head + found[1], found[2], float(found[3])


def main() -> None:
    rows = list(_rows())
    figure = Figure(figsize=(9, 0.8 + 0.27 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for peer, color in COLORS.items():
        places, ratios = zip(*((at, row[2]) for at, row in enumerate(rows) if row[1] == peer))
        bars = axes.barh(places, [ratio - 1 for ratio in ratios], left=1, color=color, label=f"beside {peer}")
        axes.bar_label(bars, [f"{ratio:g}×" for ratio in ratios], padding=3, fontsize=8)
    axes.set(xscale="log", xlim=(0.3, 600), ylim=(len(rows), -1), xlabel="times as fast as the peer")
    axes.set_xticks([0.5, 1, 2, 5, 10, 30, 100, 300], ["0.5", "1", "2", "5", "10", "30", "100", "300"])
    axes.set_yticks(range(len(rows)), [row[0].replace("`", "") for row in rows], fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.legend(loc="lower right")
    figure.savefig(PAGE.with_suffix(".png"), dpi=100)


if __name__ == "__main__":
    main()
