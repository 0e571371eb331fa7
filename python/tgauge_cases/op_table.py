"""What the builder knows of each op. It leaves every other check to `tgauge`."""

from dataclasses import dataclass

AS_FIRST_OPERAND = "as the first operand"


@dataclass(frozen=True)
class OpRow:
    # The dtype of the first result. `None` leaves it for the user to state.
    result: str | None = AS_FIRST_OPERAND
    # For an op that an operator or a method applies: the only dtypes that it takes besides floats.
    besides_floats: tuple[str, ...] | None = None
    # Its operands have different dtypes, so a Python number doesn't take that of the data.
    mixes_dtypes: bool = False


_WIDE = ("i32", "i64", "u32", "u64")
_COMPARISONS = ["Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"]

OP_ROWS = {
    **dict.fromkeys([*_COMPARISONS, "IsNaN", "IsInf"], OpRow("bool")),
    **dict.fromkeys(["ArgMax", "ArgMin", "NonZero", "NonMaxSuppression"], OpRow("i64")),
    **dict.fromkeys(["DynamicQuantizeLinear", "Unpack"], OpRow("u8")),
    **dict.fromkeys(["EyeLike", "OneHot", "Pack"], OpRow(None, mixes_dtypes=True)),
    **dict.fromkeys(["MatMulInteger", "ConvInteger"], OpRow("i32")),
    **dict.fromkeys(["Cast", "Where", "RMSNormalization"], OpRow(None)),
    **dict.fromkeys(
        ["QuantizeLinear", "DequantizeLinear", "QLinearMatMul", "QLinearConv"],
        OpRow(None, mixes_dtypes=True),
    ),
    **dict.fromkeys(
        ["Gather", "GatherElements", "GatherND", "ScatterElements", "ScatterND"],
        OpRow(mixes_dtypes=True),
    ),
    "Softmax": OpRow(besides_floats=()),
    "Pow": OpRow(besides_floats=("i32", "i64")),
    "Relu": OpRow(besides_floats=("i8", "i16", "i32", "i64")),
    **dict.fromkeys(
        ["MatMul", "ReduceSum", "ReduceProd", "ReduceMean"], OpRow(besides_floats=_WIDE)
    ),
    **dict.fromkeys(["ReduceMax", "ReduceMin"], OpRow(besides_floats=("bool", "i8", "u8", *_WIDE))),
}


def op_row(op: str) -> OpRow:
    """Most ops need no row, since the defaults describe them."""
    return OP_ROWS.get(op, OpRow())


def result_dtype(op: str, first_operand: str | None) -> str | None:
    result = op_row(op).result
    return first_operand if result == AS_FIRST_OPERAND else result
