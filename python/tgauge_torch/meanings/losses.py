"""The losses that have kernels of their own."""

import numpy as np
import torch

from tgauge_torch.graph import Value, constant, where
from tgauge_torch.meanings.activations import log_sigmoid
from tgauge_torch.meanings.table import Call, meaning, promoted

NONE, MEAN, SUM = range(3)


def reduced(losses: Value, reduction: int, count: Value | None = None) -> Value:
    if reduction == NONE:
        return losses
    total = losses.flat().reduce("ReduceSum", [0]).reshape([])
    return total / (count or total.like(losses.size)) if reduction == MEAN else total


def difference(a: Value, b: Value) -> Value:
    a, b = promoted(a, b, to_float=True)
    return a - b


@meaning("mse_loss")
def squared_error(call: Call, x: Value, target: Value, reduction: int = MEAN) -> Value:
    error = difference(x, target)
    return reduced(error * error, reduction)


@meaning("smooth_l1_loss")
def smooth_error(
    call: Call, x: Value, target: Value, reduction: int = MEAN, beta: float = 1
) -> Value:
    size = abs(difference(x, target))
    losses = where(size < beta, size * size * 0.5 / beta, size - beta / 2) if beta else size
    return reduced(losses, reduction)


@meaning("huber_loss")
def huber_loss(
    call: Call, x: Value, target: Value, reduction: int = MEAN, delta: float = 1
) -> Value:
    size = abs(difference(x, target))
    return reduced(where(size < delta, size * size * 0.5, (size - delta / 2) * delta), reduction)


@meaning("binary_cross_entropy")
def cross_entropy(
    call: Call, x: Value, target: Value, weight: Value | None = None, reduction: int = MEAN
) -> Value:
    yes, no = (chance.then("Log").then("Max", -100) for chance in (x, 1 - x))
    losses = (target - 1) * no - target * yes
    return reduced(losses if weight is None else losses * weight, reduction)


@meaning("binary_cross_entropy_with_logits")
def cross_entropy_of_logits(
    call: Call,
    x: Value,
    target: Value,
    weight: Value | None = None,
    positive_weight: Value | None = None,
    reduction: int = MEAN,
) -> Value:
    x, target = promoted(x, target)
    surprise = log_sigmoid(call, x)
    if positive_weight is not None:
        surprise *= (positive_weight - 1) * target + 1
    losses = (1 - target) * x - surprise
    return reduced(losses if weight is None else losses * weight, reduction)


@meaning("nll_loss_forward", "nll_loss2d_forward")
def negative_log_likelihood(
    call: Call, x: Value, target: Value, weight: Value | None, reduction: int, ignored: int
) -> Value:
    rows = x.move_axis(min(1, x.rank - 1), -1)
    classes = rows.shape[-1]
    labels = target.flat().cast(torch.int64)
    counts = ~labels.equals(ignored)
    labels = where(counts, labels, 0)
    picked = rows.flat().gather(0, labels + constant(np.arange(labels.size) * classes, torch.int64))
    weights = x.like(1).expand(labels.shape) if weight is None else weight.gather(0, labels)
    losses = where(counts, -(picked * weights), 0)
    total_weight = reduced(where(counts, weights, 0), SUM)
    return reduced(losses, reduction, total_weight).reshape(call.shape)
