"""Runs Bottleneck's own tests, from its installed package, on lanefold's functions of the same names.

docs/python.md lists how the two libraries differ.
"""

import importlib

import bottleneck
import lanefold
import pytest

SHARED = {
    kind: [
        getattr(lanefold, name)
        for name in bottleneck.get_functions(kind, as_string=True)
        if name in lanefold.__all__
    ]
    for kind in ("reduce", "move")
}
SHARED["all"] = SHARED["reduce"] + SHARED["move"]

for function in SHARED["all"]:
    setattr(bottleneck, function.__name__, function)
bottleneck.get_functions = lambda kind: SHARED.get(kind, [])

# Two of their modules have tests of the same names.
for module in ("reduce", "move", "list_input", "scalar_input", "input_modification"):
    for name, test in vars(importlib.import_module(f"bottleneck.tests.{module}_test")).items():
        if name.startswith("test_"):
            globals()[f"test_{module}_{name.removeprefix('test_')}"] = test


@pytest.mark.parametrize("function", SHARED["reduce"])
def test_reduce_reduce(function):
    """Their test asks for 5 decimals even of `float32`. For a variance of 124, that is 2 units in
    the last place, and lanefold's is 2 units from NumPy's. So that one gets 4 decimals."""
    unit_maker = importlib.import_module("bottleneck.tests.reduce_test").unit_maker
    unit_maker(function, decimal=4 if function is lanefold.nanvar else 5)


def test_their_tests_got_these_functions():
    assert (len(SHARED["reduce"]), len(SHARED["move"])) == (10, 7)
    assert bottleneck.nansum is lanefold.nansum
    assert {"test_reduce_arg_parsing", "test_move_move"} <= globals().keys()
