"""Rewriting a function so that its calls and control flow go through `runtime`.

Calls are rewritten here. Control flow is left to malt, which is loaded only for a function that has some.
The new code keeps the file name and the line numbers of the old, so tracebacks show the user's own lines.
"""

from __future__ import annotations
import __future__

import ast
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from tfbind._tracing.autograph import RUNTIME
from tfbind._tracing.autograph.source import definition_of

_CONTROL_FLOW = (ast.If, ast.IfExp, ast.For, ast.While, ast.BoolOp, ast.Not)
_NAME = "ag__converted"
_ANNOTATIONS = __future__.annotations.compiler_flag


class _Calls(ast.NodeTransformer):
    """`f(x)` becomes `ag__.callee(f)(x)`."""

    def __init__(self, first_argument: str | None) -> None:
        self._self = first_argument

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id == "super":
            if self._self and not node.args:  # it may end up in a nested function, where it could not tell
                node.args = [ast.Name("__class__", ast.Load()), ast.Name(self._self, ast.Load())]
        elif not _sets_loop_options(node):
            callee = ast.Attribute(ast.Name(RUNTIME, ast.Load()), "callee", ast.Load())
            node.func = ast.copy_location(ast.Call(callee, [node.func], []), node.func)
        return node


def _mangle(node: ast.AST, owner: str) -> None:
    """Spell out private attributes, which malt refuses."""
    if isinstance(node, ast.Attribute) and node.attr.startswith("__") and not node.attr.endswith("__"):
        node.attr = f"_{owner.lstrip('_')}{node.attr}" if owner.strip("_") else node.attr
    for child in ast.iter_child_nodes(node):
        _mangle(child, node.name if isinstance(node, ast.ClassDef) else owner)


def _sets_loop_options(node: Any) -> bool:
    func = getattr(node, "func", None)
    return getattr(func, "attr", getattr(func, "id", None)) == "set_loop_options"


def _statements(node: ast.AST) -> Iterator[ast.stmt]:
    """In the order of the text."""
    if isinstance(node, ast.stmt):
        yield node
    for child in ast.iter_child_nodes(node):
        yield from _statements(child)


def _always_leaves(block: list[ast.stmt]) -> bool:
    last = block[-1] if block else None
    if isinstance(last, ast.If):
        return _always_leaves(last.body) and _always_leaves(last.orelse)
    if isinstance(last, (ast.With, ast.Try)):
        return _always_leaves(last.body)
    return isinstance(last, (ast.Return, ast.Raise)) or (
        isinstance(last, ast.While) and isinstance(last.test, ast.Constant)
    )


def _prepare(node: ast.FunctionDef, filename: str) -> None:
    """Note each statement's line and each loop's options for malt, and spell out a last `return None`."""
    from malt.lang import directives
    from malt.pyct import anno, origin_info

    for handler in ast.walk(node):  # malt cannot read `except ... as name`
        if isinstance(handler, ast.ExceptHandler) and handler.name:
            caught = ast.Call(ast.Attribute(ast.Name(RUNTIME, ast.Load()), "caught", ast.Load()), [], [])
            named = ast.Assign([ast.Name(handler.name, ast.Store())], caught)
            handler.body.insert(0, ast.fix_missing_locations(ast.copy_location(named, handler)))
            handler.name = None
    for part in list(_statements(node)):
        if isinstance(part, ast.Match):  # malt would take its cases to run one after another
            raise NotImplementedError("it has a `match` statement.")
        if isinstance(part, ast.FunctionDef) and not _always_leaves(part.body):
            if any(isinstance(inner, ast.Return) and inner.value for inner in _statements(part)):
                part.body.append(ast.copy_location(ast.Return(ast.Constant(None)), part.body[-1]))
        elif isinstance(part, (ast.For, ast.While)) and _sets_loop_options(
            getattr(part.body[0], "value", None)
        ):
            call: Any = part.body[0].value  # type: ignore[attr-defined]
            names = ("parallel_iterations", "swap_memory", "maximum_iterations", "shape_invariants")
            options = dict(zip(names, call.args)) | {keyword.arg: keyword.value for keyword in call.keywords}
            anno.setanno(part, anno.Basic.DIRECTIVES, {directives.set_loop_options: options})
            part.body[0] = ast.copy_location(ast.Pass(), call)
    for part in _statements(node):
        place = origin_info.Location(filename, part.lineno, part.col_offset)
        anno.setanno(part, anno.Basic.ORIGIN, origin_info.OriginInfo(place, node.name, "", None))


def _read_outer_names_last(node: ast.FunctionDef) -> None:
    """Make `nonlocal` and `global` names look read at the end, or malt drops what a branch gives them."""
    for function in [part for part in _statements(node) if isinstance(part, ast.FunctionDef)]:
        declarations = (
            part for part in _statements(function) if isinstance(part, (ast.Nonlocal, ast.Global))
        )
        names = [ast.Name(name, ast.Load()) for part in declarations for name in part.names]
        if names:
            block = function.body[-1].body if isinstance(function.body[-1], ast.With) else function.body
            never = ast.BoolOp(ast.And(), [ast.Constant(False), ast.Tuple(names, ast.Load())])  # type: ignore[arg-type]
            block.insert(len(block) - isinstance(block[-1], ast.Return), ast.Expr(never))


def _functional(node: ast.FunctionDef, fn: FunctionType) -> ast.FunctionDef:
    """The function with its control flow as calls of `runtime`."""
    import importlib.util  # noqa: F401  (malt uses it without importing it)

    from malt.converters import (
        break_statements,
        conditional_expressions,
        continue_statements,
        control_flow,
        functions,
        logical_expressions,
        return_statements,
        variables,
    )
    from malt.core import converter, unsupported_features_checker
    from malt.impl.api import PyToPy
    from malt.pyct import anno, naming, transformer

    code, first_line = fn.__code__, node.lineno
    _prepare(node, code.co_filename)
    namespace = dict.fromkeys((*fn.__globals__, *code.co_freevars))
    info = transformer.EntityInfo(node.name, "", code.co_filename, (), namespace)
    context = transformer.Context(
        info, naming.Namer(namespace), converter.ProgramContext(converter.STANDARD_OPTIONS)
    )
    unsupported_features_checker.verify(node)
    node = PyToPy().initial_analysis(node, context)
    for module in (functions, break_statements, continue_statements, return_statements):
        node = module.transform(node, context)
    _read_outer_names_last(node)
    for module in (control_flow, conditional_expressions, logical_expressions, variables):
        node = module.transform(node, context)

    # malt's trees are good for printing only, so the text is parsed again and given the old lines.
    [fresh] = ast.parse(ast.unparse(ast.fix_missing_locations(node))).body
    line = first_line
    for old, new in zip(_statements(node), _statements(fresh), strict=True):
        origin = anno.getanno(old, anno.Basic.ORIGIN, None)
        line = origin.loc.lineno if origin else line
        for part in ast.walk(new):
            if hasattr(part, "lineno"):
                vars(part).update(lineno=line, end_lineno=line, col_offset=-1, end_col_offset=-1)
    return fresh  # type: ignore[return-value]


def converted_tree(fn: FunctionType, control_flow: bool = True) -> tuple[ast.FunctionDef, str] | None:
    """The rewritten function and the name of its class, or None if its source cannot be found."""
    found = definition_of(fn)
    if found is None:
        return None
    old, owner = found
    node: Any = ast.parse(f"def {_NAME}(): pass").body[0]
    node.args = old.args
    node.body = (
        [ast.copy_location(ast.Return(old.body), old.body)] if isinstance(old, ast.Lambda) else old.body
    )
    node.args.defaults, node.args.kw_defaults = [], [None] * len(old.args.kwonlyargs)  # the function has them
    code = fn.__code__
    _Calls(code.co_varnames[0] if "__class__" in code.co_freevars and code.co_argcount else None).visit(node)
    _mangle(node, owner)
    ast.fix_missing_locations(ast.copy_location(node, old))
    if control_flow and any(isinstance(part, _CONTROL_FLOW) for part in ast.walk(node)):
        try:
            node = _functional(node, fn)
        except Exception as error:  # malt refuses some syntax, and stumbles over some
            message = f"The control flow of {fn.__qualname__} cannot be converted, so Python runs it: {error}"
            warnings.warn_explicit(message, RuntimeWarning, code.co_filename, code.co_firstlineno)
            return converted_tree(fn, control_flow=False)
    return node, owner


def _inner_code(code: CodeType) -> CodeType:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)][-1]


def converted_code(fn: FunctionType) -> CodeType | None:
    """The code of the rewritten function. Its free variables are among the old ones and `ag__`."""
    found = converted_tree(fn)
    if found is None:
        return None
    code = fn.__code__
    # The scopes around it are compiled and never run. The class gives private names their old meaning.
    module: Any = ast.parse("class _:\n def scope(): pass")
    owner = module.body[0]
    owner.name, scope = found[1] or "_", owner.body[0]
    scope.args.args, scope.body = [ast.arg(name) for name in (*code.co_freevars, RUNTIME)], [found[0]]
    compiled = compile(
        ast.fix_missing_locations(module), code.co_filename, "exec", code.co_flags & _ANNOTATIONS, True
    )
    return _inner_code(_inner_code(_inner_code(compiled))).replace(co_name=code.co_name)
