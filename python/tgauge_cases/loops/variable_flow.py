"""Finds the Python variables that a loop's body may read first and assign later."""

import ast
from collections.abc import Sequence
from functools import lru_cache

from .source import Function, own_nodes


@lru_cache(maxsize=256)
def read_then_assigned(loop: ast.For, scope: ast.AST) -> dict[str, int]:
    """Each with the line of such an assignment."""
    flow = _Flow()
    for node in own_nodes(scope):
        if isinstance(node, ast.stmt) and node.lineno < loop.lineno:
            flow.define(node)
    flow.walk(loop.target, *loop.body)
    return flow.found


class _Flow:
    def __init__(self) -> None:
        self.found: dict[str, int] = {}
        self._assigned: set[str] = set()  # on every path to here
        self._read_first: set[str] = set()  # on some path to here
        # The variables of the functions and comprehensions that the walk is in.
        self._hidden: set[str] = set()
        self._functions: dict[str, Function] = {}

    def define(self, node: ast.AST) -> bool:
        """A function reads its variables when it is called, so it is walked where it is named."""
        match node:
            case ast.FunctionDef(name=name):
                self._functions[name] = node
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as function):
                self._functions[name] = function
            case _:
                return False
        return True

    def walk(self, *nodes: ast.AST | None) -> None:
        for node in nodes:
            if isinstance(node, ast.FunctionDef):
                self.walk(*node.args.defaults, *node.args.kw_defaults)
            if node and not self.define(node):
                self._visit(node)

    def _visit(self, node: ast.AST) -> None:
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                self._read(name)
            case ast.Name(id=name) if name not in self._hidden:
                if name in self._read_first:
                    self.found.setdefault(name, node.lineno)
                self._assigned.add(name)
            case ast.AugAssign(target=ast.Name(id=name)):
                self._read(name)
                self.walk(node.value, node.target)
            case ast.Assign():
                self.walk(node.value, *node.targets)
            case ast.AnnAssign() | ast.NamedExpr():
                self.walk(node.value, node.value and node.target)
            case ast.If():
                self.walk(node.test)
                self._either(node.body, node.orelse)
            case ast.IfExp():
                self.walk(node.test)
                self._either([node.body], [node.orelse])
            case ast.BoolOp(values=[first, *others]):
                self.walk(first)
                self._either(others, [])
            case ast.Match():
                self.walk(node.subject)
                self._either(*([case] for case in node.cases), [])
            case ast.Try():
                self._either(node.body + node.orelse, [])
                self._either(*([handler] for handler in node.handlers), [])
                self.walk(*node.finalbody)
            case ast.For():
                self.walk(node.iter)
                self._repeat(node.target, *node.body)
                self._either(node.orelse, [])
            case ast.While():
                self.walk(node.test)
                self._repeat(*node.body, node.test)
                self._either(node.orelse, [])
            case ast.Lambda():
                self._call(node)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                self._comprehend(node.generators, node.elt)
            case ast.DictComp():
                self._comprehend(node.generators, node.key, node.value)
            case ast.ClassDef():
                pass
            case _:
                self.walk(*ast.iter_child_nodes(node))

    def _read(self, name: str) -> None:
        if name in self._hidden:
            return
        self._read_first |= {name} - self._assigned
        # It is taken out meanwhile, as it may call itself.
        if function := self._functions.pop(name, None):
            self._call(function)
            self._functions[name] = function

    def _either(self, *paths: Sequence[ast.AST]) -> None:
        start, ends = (self._assigned, self._read_first), []
        for path in paths:
            self._assigned, self._read_first = map(set, start)
            self.walk(*path)
            ends.append((self._assigned, self._read_first))
        self._assigned = set.intersection(*(assigned for assigned, _ in ends))
        self._read_first = set.union(*(read for _, read in ends))

    def _repeat(self, *body: ast.AST) -> None:
        # Twice, since an assignment also follows the reads of the round before.
        self._either(body, [])
        self._either(body, [])

    def _call(self, function: Function) -> None:
        own, shared = set(), set()
        for node in own_nodes(function):
            match node:
                case ast.arg(arg=name) | ast.Name(id=name, ctx=ast.Store()):
                    own.add(name)
                case ast.Nonlocal(names=names) | ast.Global(names=names):
                    shared.update(names)
        if isinstance(function, ast.Lambda):
            self.walk(*function.args.defaults, *function.args.kw_defaults)
        body = function.body if isinstance(function.body, list) else [function.body]
        self._hiding(own - shared, body)

    def _comprehend(self, clauses: list[ast.comprehension], *results: ast.expr) -> None:
        first, *others = clauses
        self.walk(first.iter)  # Python evaluates this one outside.
        targets = (node for clause in clauses for node in ast.walk(clause.target))
        own = {node.id for node in targets if isinstance(node, ast.Name)}
        self._hiding(own, [*first.ifs, *others, *results])

    def _hiding(self, names: set[str], nodes: Sequence[ast.AST]) -> None:
        outer = self._hidden
        self._hidden = outer | names
        self._either(nodes, [])
        self._hidden = outer
