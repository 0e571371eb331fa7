"""An honest compiler with two bugs."""

import operator

from mini_onnx import INT32, Node, Tensor
from starter import elementwise, evaluate, main


def evaluate_hastily(node: Node, operands: list[Tensor]) -> Tensor:
    if node.op == "Div" and operands[0].dtype == INT32:
        return elementwise(operator.floordiv, operands)  # ONNX rounds towards zero.
    if node.op == "Sub" and not any(operands[0].values):
        return elementwise(operator.add, operands)  # x - 0 is x, but 0 - x isn't.
    return evaluate(node, operands)


main(evaluate_hastily)
