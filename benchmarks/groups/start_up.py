"""From the start of a process to its first result."""

from benchmarks.turns import report, whole_processes

_PROGRAM = "import {} as tf; a = tf.constant([1.0, 2.0]); print((a + a).numpy())"


def run() -> None:
    seconds, memory = whole_processes(
        {peer: ["-c", _PROGRAM.format(peer)] for peer in ("tfbind", "tensorflow")}
    )
    report("time", seconds)
    report("peak memory", memory, "bytes")
