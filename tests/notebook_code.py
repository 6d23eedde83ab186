"""A notebook's own functions, for tests that call them without running the notebook."""

import ast

import nbformat


def define(file, functions, names):
    """Define the notebook's `functions` in the mapping `names`, where they also look up their globals."""
    code = "\n".join(cell.source for cell in nbformat.read(file, 4).cells if cell.cell_type == "code")
    for function in functions:
        [node] = [node for node in ast.parse(code).body if getattr(node, "name", "") == function]
        exec(ast.unparse(node), names)
