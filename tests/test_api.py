import inspect

import classicnets


def test_notebooks_can_read_every_signature():
    members = inspect.getmembers(classicnets, inspect.isfunction)
    signatures = {name: inspect.signature(function) for name, function in members}
    assert signatures["train"].return_annotation == "Result"
    assert "output" in signatures["export"].parameters
