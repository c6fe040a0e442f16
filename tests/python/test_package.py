import doctest
import importlib
import re
from pathlib import Path

import pytest
from conftest import noise

import pixkern as pk

NOT_CALLS = "__version__", "jpeg"


@pytest.mark.parametrize(
    ("module", "name"),
    [(each, name) for each in (pk, pk.jpeg) for name in each.__all__ if name not in NOT_CALLS],
)
def test_public_names_have_docstrings_whose_examples_work(module, name):
    public = getattr(module, name)
    assert public.__doc__
    for test in doctest.DocTestFinder().find(public, name, module=False, globs=vars(module).copy()):
        assert doctest.DocTestRunner().run(test).failed == 0


@pytest.mark.parametrize("name", ["pixkern", "pixkern.dask"])
def test_the_modules_examples_work(name):
    pytest.importorskip("dask.array") if name.endswith("dask") else None
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert failed == 0 < attempted


def test_the_cpu_is_the_first_device():
    assert pk.devices()[0].device == "cpu" and pk.devices()[0].memory_bytes > 0


def test_the_bilateral_pages_example_runs():
    manual = (Path(__file__).parents[2] / "docs" / "bilateral.md").read_text()
    depth = noise(48, 64, dtype="uint16")
    names = {"pk": pk, "noisy": noise(48, 64, 3), "photo": noise(48, 64, 3), "depth": depth}
    exec(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[0], names)
    assert names["whole"].all() and not depth.all()


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    monkeypatch.chdir(tmp_path)
    pk.write("photo.jpg", noise(48, 64, 3))
    names = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        if "torch" not in example:
            exec(example, names)
    assert pk.read("soft.jpg").shape == (48, 64, 3)
    assert abs(names["centred"].mean()) < 1e-3
    assert (names["dx"], names["dy"]) == pytest.approx((3, -2), abs=0.05)
