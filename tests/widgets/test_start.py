from tests.planted import python


def test_orange_starts_without_our_heavy_libraries():
    done = python(
        "-c",
        "import importlib, pkgutil, sys, orangecontrib.kiedra.widgets as package\n"
        "for module in pkgutil.iter_modules(package.__path__, package.__name__ + '.'):\n"
        "    importlib.import_module(module.name)\n"
        "print([name for name in ('numba', 'jinja2') if name in sys.modules])",
    )
    assert done.stdout.strip() == "[]", done.stderr
