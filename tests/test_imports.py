"""`lint-imports` checks the layers. Within a layer, packages may use each other, but modules may not go round."""

from graphlib import TopologicalSorter

import grimp


def test_no_import_goes_in_a_circle():
    """Imports inside functions count, and so do those made only for types."""
    graph = grimp.build_graph("heedful", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # Its CycleError names the circle.
    assert order.index("heedful.core.errors") < order.index("heedful.store")
