"""Checks the type stubs against the compiled module. mypy checks the package against the stubs."""

import ast
from pathlib import Path

import mdctrig
from mdctrig import _core

PACKAGE = Path(mdctrig.__file__).parent


def declared(body):
    named = {
        node.target.id if isinstance(node, ast.AnnAssign) else getattr(node, "name", "_"): node
        for node in body
    }
    named |= {node.targets[0].id: node for node in body if isinstance(node, ast.Assign)}
    return {
        name: node for name, node in named.items() if name[0] != "_" and "TypeAlias" not in ast.dump(node)
    }


def public(thing):
    return {name for name in getattr(thing, "__members__", vars(thing)) if name[0] != "_"}


def test_the_stub_has_the_modules_names():
    stub = declared(ast.parse((PACKAGE / "_core.pyi").read_text()).body)
    assert stub.keys() == public(_core)
    for name, node in stub.items():
        if isinstance(node, ast.ClassDef):
            assert declared(node.body).keys() == public(getattr(_core, name)), name
