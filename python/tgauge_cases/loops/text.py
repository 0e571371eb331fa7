"""Prints traced statements in the loop language."""

from collections.abc import Iterator

from ..dtypes import as_tensor, is_float
from .syntax import (
    Block,
    Branch,
    Call,
    Counter,
    Indices,
    Literal,
    Load,
    Loop,
    Scalar,
    Tensor,
    Write,
)

OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, ATOM = range(8)

INFIX = {
    "Or": ("or", OR),
    "And": ("and", AND),
    "Equal": ("==", COMPARISON),
    "Xor": ("!=", COMPARISON),
    "Less": ("<", COMPARISON),
    "LessOrEqual": ("<=", COMPARISON),
    "Greater": (">", COMPARISON),
    "GreaterOrEqual": (">=", COMPARISON),
    "Add": ("+", SUM),
    "Sub": ("-", SUM),
    "Mul": ("*", PRODUCT),
    "Div": ("/", PRODUCT),
    "Mod": ("%", PRODUCT),
}


def declaration(tensor: Tensor) -> str:
    # The language has no empty tensors, so an empty local gets elements that nothing uses.
    dims = [max(dim, 1) for dim in tensor.shape]
    return f"{tensor.role} {tensor.name}: {tensor.dtype}{dims or ''}"


def block_lines(block: Block, indent: str = "") -> Iterator[str]:
    if not block.statements:
        yield f"{indent}pass"
    for statement in block.statements:
        match statement:
            case Tensor():
                yield indent + declaration(statement)
            case Write(tensor, indices, operator, value):
                yield f"{indent}{_element(tensor, indices)} {operator} {_text(value)}"
            case Loop():
                yield indent + _loop_head(statement)
                yield from block_lines(statement.body, indent + "  ")
            case Branch(condition, then, otherwise):
                yield f"{indent}if {_text(condition)}:"
                yield from block_lines(then, indent + "  ")
                if otherwise:
                    yield f"{indent}else:"
                    yield from block_lines(otherwise, indent + "  ")


def _loop_head(loop: Loop) -> str:
    bounds = [loop.start, loop.stop, Literal(loop.step)]
    if loop.step == 1:
        bounds = bounds[1:2] if loop.start == Literal(0) else bounds[:2]
    limit = "" if loop.limit is None else f" limit {loop.limit}"
    return f"for {loop.counter.name} in range({', '.join(map(_text, bounds))}){limit}:"


def _element(tensor: Tensor, indices: Indices) -> str:
    return f"{tensor.name}[{', '.join(map(_text, indices))}]" if indices else tensor.name


def _text(scalar: Scalar, least: int = OR) -> str:
    """In parentheses, if it binds less tightly than `least`."""
    text, binding = _text_and_binding(scalar)
    return text if binding >= least else f"({text})"


def _text_and_binding(scalar: Scalar) -> tuple[str, int]:
    match scalar:
        case Literal(value, dtype):
            shortest = float(as_tensor(value, dtype).text()) if is_float(dtype) else value
            text = str(shortest).lower()
            return text, SIGN if text.startswith("-") else ATOM
        case Counter(name):
            return name, ATOM
        case Load(read, in_view, in_tensor):
            return (
                _element(read.copy, in_view) if read.copy else _element(read.tensor, in_tensor)
            ), ATOM
        case Call("Neg", (operand,)):
            return f"-{_text(operand, ATOM)}", SIGN
        case Call("Not", (Call("Equal", operands),)):
            return _text_and_binding(Call("Xor", operands))
        case Call("Not", (operand,)):
            return f"not {_text(operand, ATOM)}", NOT
        case Call(op, (left, right)) if op in INFIX:
            symbol, binding = INFIX[op]
            left_text = _text(left, binding + (binding == COMPARISON))
            return f"{left_text} {symbol} {_text(right, binding + 1)}", binding
        case _:
            function = "select" if scalar.op == "Where" else scalar.op.lower()
            return f"{function}({', '.join(map(_text, scalar.operands))})", ATOM
