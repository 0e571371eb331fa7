"""Arithmetic on indices and bounds."""

from .syntax import Call, Literal, Scalar

ONE = Literal(1)


def advanced(start: Scalar, steps: Scalar, step: int) -> Scalar:
    """`start + steps * step`, without the parts that do nothing."""
    if isinstance(steps, Literal):
        steps = Literal(steps.value * step)
        if isinstance(start, Literal):
            return Literal(start.value + steps.value)
    elif step != 1:
        steps = Call("Mul", (steps, Literal(step)))
    if steps == Literal(0):
        return start
    return steps if start == Literal(0) else Call("Add", (start, steps))


def distance(start: Scalar, stop: Scalar) -> int | None:
    """`stop - start`, if that is always the same."""
    factors: dict[Scalar, int] = {}

    def add(scalar: Scalar, factor: int) -> None:
        match scalar:
            case Literal(number):
                factors[ONE] = factors.get(ONE, 0) + factor * int(number)
            case Call("Add" | "Sub" as op, (left, right)):
                add(left, factor)
                add(right, factor if op == "Add" else -factor)
            case Call("Mul", (Literal(number), other) | (other, Literal(number))):
                add(other, factor * int(number))
            case Call("i64", (other,)):
                add(other, factor)
            case _:
                factors[scalar] = factors.get(scalar, 0) + factor

    add(stop, 1)
    add(start, -1)
    constant = factors.pop(ONE, 0)
    return None if any(factors.values()) else constant
