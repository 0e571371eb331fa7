"""An honest compiler that lacks an op."""

import sys

from mini_onnx import Node, Tensor
from starter import evaluate, main

UNSUPPORTED = 77


def evaluate_most(node: Node, operands: list[Tensor]) -> Tensor:
    if node.op == "Transpose":
        print("no Transpose yet")
        sys.exit(UNSUPPORTED)
    return evaluate(node, operands)


main(evaluate_most)
