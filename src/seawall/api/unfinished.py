"""Finding the stubs among the lines that an edit added."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from seawall.api.edits import Change, extension, is_test

if TYPE_CHECKING:
    import ast

_MARKER = (
    r"(?:^\s*(?:\*|;|\"\"\"|(?=(?:TODO|FIXME)(?:\(.*\))?: \w+ \w))|#|//|/\*|-- |<!--)"
    r"[^\"`]{0,200}?(?<![\w.'/])(?:TODO|FIXME)\b"
)
_FAILING = (
    r"^[^\"'`#]{0,200}?(?:\b(?:unimplemented|todo)!\(|(?<!\.)\bTODO\(\)|\bnew NotImplemented\w+\("
    r"|(?:\bthrow new Error|\bpanic!?)\(.(?i:(?:\w+ )?(?:not (?:yet )?|un)implemented))"
)
_RAISE = r"^[^\"'#]{0,200}?\braise NotImplementedError\b(?!.*(?:# pragma|(?i:subclass|overrid)))"
_PASS = r"(?:^|:)\s*pass\s*$"  # with a comment, it is explained
_MAY_BE_EMPTY = r"abstract|overload|override|group|callback|fixture|hookspec|Protocol|ABC"
_MAX_LINE = 1_000  # a longer one is generated


def stubs_in(change: Change, path: str, cues: tuple[str, ...]) -> dict[int, str]:
    """By line number. Only lines that have one of the `cues` are looked at."""
    lines = {n: line for n, line in change.added_lines().items() if len(line) <= _MAX_LINE}
    lines = {n: line for n, line in lines.items() if any(cue in line for cue in cues)}
    found = {n for n, line in lines.items() if re.search(f"{_MARKER}|{_FAILING}", line)}
    if extension(path) == "py":
        raises = {n for n, line in lines.items() if re.search(_RAISE, line)}
        passes = {n for n, line in lines.items() if re.search(_PASS, line)}
        above = ["", "", *change.after.split("\n")] if passes else []
        passes = {n for n in passes if not above[n].lstrip().startswith("#")}
        if raises or passes:
            found |= _python_stubs(change.after, raises, set() if is_test(path) else passes)
    return {number: lines[number].strip() for number in sorted(found)}


def _python_stubs(source: str, raises: set[int], passes: set[int]) -> set[int]:
    """A `pass` is a stub if it is all that a function does. Abstract functions have no stubs.

    A `raise` in a branch refuses a case that is not supported, which is finished work.
    """
    import ast
    import textwrap

    try:
        module = ast.parse(textwrap.dedent(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return raises
    branches = (node for node in ast.walk(module) if isinstance(node, ast.If | ast.match_case))
    stubs = raises - {
        each.lineno for node in branches for each in (*node.body, *getattr(node, "orelse", ()))
    }
    for function, may_be_empty in _functions(module, is_abstract=False):
        body = function.body[ast.get_docstring(function) is not None :]
        if may_be_empty:
            stubs -= {statement.lineno for statement in body}
        elif len(body) == 1 and not function.name.endswith("__"):
            stubs |= passes & {each.lineno for each in body if isinstance(each, ast.Pass)}
    return stubs


def _functions(
    parent: "ast.AST", *, is_abstract: bool
) -> "Iterator[tuple[ast.FunctionDef | ast.AsyncFunctionDef, bool]]":
    """Each function, and whether its decorators or its class say that it may be empty."""
    import ast

    def any_says_so(nodes: list[ast.expr]) -> bool:
        return any(re.search(_MAY_BE_EMPTY, ast.unparse(node)) for node in nodes)

    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield node, is_abstract or any_says_so(node.decorator_list)
            yield from _functions(node, is_abstract=False)
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node, is_abstract=any_says_so(node.bases))
        elif not isinstance(node, ast.expr):
            yield from _functions(node, is_abstract=is_abstract)
