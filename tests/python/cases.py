"""Small case files whose answers can be worked out by hand."""


def tensor(name, values, dtype="f32", shape=None):
    shape = [len(values)] if shape is None else shape
    return {"name": name, "dtype": dtype, "shape": shape, "values": values}


def node(op, operands, result, **attrs):
    return {"op": op, "in": operands, "out": [result], "attrs": attrs}


def loops(operands, *lines):
    return node("Loops", operands, "y", program=list(lines))


def case(inputs, nodes, **keys):
    return {"format": 1, "inputs": inputs, "nodes": nodes, "outputs": nodes[-1]["out"], **keys}


def step(kind, at, *loops, **keys):
    return {"step": kind, "at": at, "loops": list(loops), **keys}


def answer(*values):
    return [{"dtype": "f32", "shape": [len(values)], "values": values}]


FAULTY = ("--target", "loops", "--fault", "sub-from-zero")
# A campaign in which the fault shows often.
FAILING = ("fuzz", *FAULTY, "--seed", 1, "--ops", "Sub,Add,Neg,Transpose", "--nodes", 6)
ZERO = [tensor("zero", [0], shape=[])]
# FAULTY gets these two wrong.
NEGATION = case([tensor("x", [0, 1.5, -2])], [node("Sub", ["zero", "x"], "y")], constants=ZERO)
BURIED_NEGATION = case(
    [tensor("x", [1, 2, 3, 4, 5, 6], shape=[2, 3])],
    [
        node("Transpose", ["x"], "a", perm=[1, 0]),
        node("Sub", ["zero", "a"], "b"),
        node("Add", ["b", "b"], "c"),
        node("ReduceSum", ["c"], "y", axes=[1]),
    ],
    constants=ZERO,
)
# In program order, (2**30 + 1) - 2**30 is 0. With a wider sum it is 1.
CANCELLATION = case(
    [tensor("big", [2**30]), tensor("one", [1])],
    [node("Add", ["big", "one"], "sum"), node("Sub", ["sum", "big"], "y")],
)
DIVISION_BY_ZERO = case(
    [tensor("a", [1], "i32"), tensor("b", [0], "i32")], [node("Div", ["a", "b"], "y")]
)
