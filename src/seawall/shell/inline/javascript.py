"""JavaScript text to Python's syntax tree, so that one evaluator serves both languages.

Only what gives a call its arguments is translated. Anything else becomes a set of its parts,
which has no value, but in which calls are still found.
"""

import ast
from collections.abc import Callable, Iterator

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from seawall.shell.commands import UNKNOWN
from seawall.shell.inline.values import PLACEHOLDER
from seawall.shell.syntax.words import unescape

_LANGUAGE = Language(tree_sitter_javascript.language())
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")


def parse_javascript(code: str) -> list[ast.stmt]:
    """The parser recovers from errors, so most of TypeScript is read too."""
    text = code.replace(UNKNOWN, PLACEHOLDER).encode(errors="replace")
    return [ast.Expr(_translated(Parser(_LANGUAGE).parse(text).root_node))]


def _translated(node: Node | None) -> ast.expr:
    if node is None:
        return ast.Set([])
    if node.type in _NAMES:
        return ast.Name(_text(node))
    if translate := _TRANSLATORS.get(node.type):
        return translate(node)
    # A function may be called above its declaration.
    parts = sorted(_parts(node), key=lambda part: part.type != "function_declaration")
    return ast.Set([_translated(part) for part in parts])


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _parts(node: Node | None) -> list[Node]:
    return [part for part in node.named_children if part.type != "comment"] if node else []


def _field(node: Node, *names: str) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, names)), None)


def _last(node: Node) -> ast.expr:
    return _translated(next(reversed(_parts(node)), None))


def _string(node: Node) -> ast.expr:
    return ast.JoinedStr([_translated(part) for part in _parts(node)])


def _escape(node: Node) -> ast.expr:
    text = _text(node)
    return ast.Constant(text[1:] if unescape(text) == text else unescape(text))


def _call(node: Node) -> ast.expr:
    function, given = _field(node, "function", "constructor"), _field(node, "arguments")
    is_tagged = given is not None and given.type == "template_string"
    arguments = [_translated(each) for each in ([given] if is_tagged else _parts(given))]
    called = _translated(function)
    match called, arguments:
        case ast.Attribute(items, "forEach" | "map"), [ast.Lambda(parameters, body), *_]:
            target = ast.Name(parameters.args[0].arg if parameters.args else "")
            return ast.ListComp(body, [ast.comprehension(target, items, [], 0)])
        case ast.Attribute(items, "join"), [separator] if isinstance(items, ast.List):
            return ast.Call(ast.Attribute(separator, "join"), [items], [])
    return ast.Call(called, arguments, [])


def _object(node: Node) -> ast.expr:
    pairs = [(_field(part, "key") or part, _field(part, "value") or part) for part in _parts(node)]
    keys = (ast.Constant(_text(key).strip("'\"")) for key, _ in pairs)
    return ast.Dict([*keys], [_translated(value) for _, value in pairs])


def _binary(node: Node) -> ast.expr:
    left, right = _translated(_field(node, "left")), _translated(_field(node, "right"))
    is_sum = _text(_field(node, "operator")) == "+"
    return ast.BinOp(left, ast.Add(), right) if is_sum else ast.Set([left, right])


def _assignment(node: Node) -> ast.expr:
    value = _translated(_field(node, "value", "right"))
    if node.type == "augmented_assignment_expression":
        value = ast.BinOp(_translated(_field(node, "left")), ast.Add(), value)
    return ast.Set([*_bindings(_field(node, "name", "left"), value)])


def _import(node: Node) -> ast.expr:
    module = ast.Call(ast.Name("require"), [_translated(_field(node, "source"))], [])
    return ast.Set([each for part in _parts(node) for each in _bindings(part, module)])


def _bindings(target: Node | None, value: ast.expr) -> Iterator[ast.expr]:
    """For a name, `{a, b: c}`, or the clause of an import."""
    kind = target.type if target else ""
    if kind == "identifier":
        yield ast.NamedExpr(ast.Name(_text(target)), value)
    elif kind in ("import_clause", "namespace_import"):
        yield from (each for part in _parts(target) for each in _bindings(part, value))
    elif kind in ("object_pattern", "named_imports"):
        yield ast.NamedExpr(whole := ast.Name(""), value)
        for part in _parts(target):
            key = _field(part, "key", "name") or part
            name = _field(part, "value", "alias") or key
            yield ast.NamedExpr(ast.Name(_text(name)), ast.Attribute(whole, _text(key)))
    else:
        yield value


def _function(node: Node) -> ast.expr:
    lone = _field(node, "parameter")
    parameters = [lone] if lone else _parts(_field(node, "parameters"))
    names = [ast.arg(_text(_field(each, "left") or each)) for each in parameters]
    signature = ast.arguments([], names, None, [], [], None, [])
    function = ast.Lambda(signature, _translated(_field(node, "body")))
    is_declared = node.type == "function_declaration"
    return (
        ast.NamedExpr(ast.Name(_text(_field(node, "name"))), function) if is_declared else function
    )


def _loop(node: Node) -> ast.expr:
    target, items = ast.Name(_text(_field(node, "left"))), _translated(_field(node, "right"))
    if _text(_field(node, "operator")) != "of":
        items = ast.Set([items])
    return ast.ListComp(
        _translated(_field(node, "body")), [ast.comprehension(target, items, [], 0)]
    )


_TRANSLATORS: dict[str, Callable[[Node], ast.expr]] = {
    **dict.fromkeys(("string", "template_string"), _string),
    **dict.fromkeys(("call_expression", "new_expression"), _call),
    **dict.fromkeys(("await_expression", "template_substitution"), _last),
    **dict.fromkeys(("variable_declarator", "assignment_expression"), _assignment),
    **dict.fromkeys(_FUNCTIONS, _function),
    "augmented_assignment_expression": _assignment,
    "parenthesized_expression": _last,
    "string_fragment": lambda node: ast.Constant(_text(node)),
    "escape_sequence": _escape,
    "true": lambda _: ast.Constant(True),
    "false": lambda _: ast.Constant(False),
    "number": lambda node: ast.Constant(int(_text(node)[:9]) if _text(node).isdecimal() else None),
    "import": lambda _: ast.Name("require"),
    "array": lambda node: ast.List([_translated(part) for part in _parts(node)]),
    "spread_element": lambda node: ast.Starred(_last(node)),
    "object": _object,
    "binary_expression": _binary,
    "member_expression": lambda node: ast.Attribute(
        _translated(_field(node, "object")), _text(_field(node, "property"))
    ),
    "subscript_expression": lambda node: ast.Subscript(
        _translated(_field(node, "object")), _translated(_field(node, "index"))
    ),
    "import_statement": _import,
    "for_in_statement": _loop,
}
