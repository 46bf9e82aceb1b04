"""What `lint-imports` cannot see: modules that are reached by name, and circles inside a layer."""

import re

import grimp

from tests.harness.processes import ROOT, run_python
from tfbind._cli.reports import all_probes

# Each names only its own parts, or modules below itself.
MAY_IMPORT_BY_NAME = {
    "_moved_modules.py",
    "_namespaces.py",
    "autodiff/_registry.py",
    "_hosting/second_copy.py",
    "_hosting/views.py",
}


def test_no_other_module_imports_by_name():
    package = ROOT / "tfbind"
    found = [
        path for path in package.rglob("*.py") if re.search("import_module|__import__", path.read_text())
    ]
    assert {str(path.relative_to(package)) for path in found} == MAY_IMPORT_BY_NAME


def test_control_flow_loads_only_when_a_gradient_needs_it():
    code = """
        import tfbind as tf
        with tf.Graph().as_default():
            x = tf.ones([40])
            with tf.GradientTape() as tape:
                tape.watch(x)
                y = x * x
            assert "tfbind._tracing" not in sys.modules
            assert tape.jacobian(y, x).shape == [40, 40] and "tfbind._tracing" in sys.modules
    """
    run_python(code)


def test_no_import_circle_joins_more_than_six_files():
    graph = grimp.build_graph("tfbind", exclude_type_checking_imports=True, cache_dir=None)
    below = {name: graph.find_upstream_modules(name) for name in graph.modules}
    circles = {name: [x for x in found if name in below.get(x, ())] for name, found in below.items()}
    assert not {name: others for name, others in circles.items() if len(others) >= 6}
    assert any(circles.values())


def test_the_architecture_page_has_a_row_for_each_probe():
    section = (
        (ROOT / "docs/architecture.md").read_text().split("## Outside the public C API")[1].split("\n## ")[0]
    )
    assert sorted(re.findall(r"^\| ([^|]+) \|", section, re.MULTILINE)[2:]) == sorted(all_probes())
