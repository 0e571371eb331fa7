"""How often a loop may run. It follows ir/routine/bounds.cpp, so both ask for the same limits."""

from ..errors import BuildError, require
from . import limits
from .affine import ONE
from .syntax import Call, Counter, Literal, Loop, Scalar

# The factor of each counter, and the constant as that of ONE.
Linear = dict[Counter | Literal, int]

MOST_CEILINGS = 16


def bound_loop(loop: Loop) -> None:
    """Gives its counter a range, and refuses a loop that tgauge would."""
    for bound in (loop.start, loop.stop):
        require(
            not isinstance(bound, Literal) or abs(bound.value) <= limits.BOUND,
            "a bound's magnitude may be at most 2**32; count from 0, and add the rest in the body",
        )
    low, high = (loop.start, loop.stop) if loop.step > 0 else (loop.stop, loop.start)
    negated = _most(low if loop.step > 0 else Call("Add", (low, ONE)), -1)
    loop.counter.least = None if negated is None else -negated
    loop.counter.most = _most(Call("Sub", (high, ONE)) if loop.step > 0 else high)
    span = _most(Call("Sub", (high, low)))
    iterations = loop.limit if span is None else len(range(0, span, abs(loop.step)))
    if iterations is None:
        raise BuildError(
            "a loop needs limit=, the most iterations that it may have, unless its bounds are "
            "sums, multiples up to 65,536, minima and maxima of numbers and of counters with such "
            "bounds, and stay within 2**32"
        )
    require(
        max(abs(loop.step), iterations if loop.limit is None else loop.limit) <= limits.ITERATIONS,
        "a loop's iterations, limit and step may be at most 2**28; nest two loops",
    )


def _most(scalar: Scalar, sign: int = 1) -> int | None:
    return _greatest(_ceilings(scalar, sign))


def _sums(left: list[Linear], right: list[Linear], times: int = 1) -> list[Linear]:
    sums = (
        {key: total for key in a | b if (total := a.get(key, 0) + times * b.get(key, 0))}
        for a in left
        for b in right
    )
    return list(filter(_is_small, sums))[:MOST_CEILINGS]


def _is_small(form: Linear) -> bool:
    return all(abs(n) <= (limits.BOUND if key == ONE else limits.FACTOR) for key, n in form.items())


def _is_linear(scalar: Scalar) -> bool:
    if isinstance(scalar, Call):
        return scalar.op not in ("Min", "Max") and all(map(_is_linear, scalar.operands))
    return True


def _factor(scalar: Scalar) -> int | None:
    match _ceilings(scalar, 1) if _is_linear(scalar) else []:
        case [form] if form.keys() <= {ONE} and abs(form.get(ONE, 0)) <= limits.FACTOR:
            return form.get(ONE, 0)
    return None


def _ceilings(scalar: Scalar, sign: int) -> list[Linear]:
    """Forms that `sign * scalar` never exceeds."""
    match scalar:
        case Literal(number):
            return _sums([{}], [{ONE: int(number)}], sign)
        case Counter():
            return [{scalar: sign}]
        case Call("Neg", (a,)):
            return _ceilings(a, -sign)
        case Call("Add" | "Sub" as op, (a, b)):
            return _sums(_ceilings(a, sign), _ceilings(b, sign if op == "Add" else -sign))
        case Call("Mul", (a, b)):
            for other, factor in ((a, _factor(b)), (b, _factor(a))):
                if factor is not None:
                    return _sums([{}], _ceilings(other, -sign if factor < 0 else sign), abs(factor))
        case Call("Min" | "Max" as op, (a, b)):
            left, right = _ceilings(a, sign), _ceilings(b, sign)
            if (op == "Max") != (sign > 0):
                return left + right if left and right else []
            first, second = _greatest(left), _greatest(right)
            return [] if first is None or second is None else [{ONE: max(first, second)}]
    return []


def _greatest(forms: list[Linear]) -> int | None:
    """The tightest number that they give."""
    totals = []
    for form in forms:
        total = 0
        for key, factor in form.items():
            end = 1 if isinstance(key, Literal) else key.most if factor > 0 else key.least
            if end is None:
                break
            total += factor * end
        else:
            totals.append(total)
    return min((total for total in totals if abs(total) <= limits.BOUND), default=None)
