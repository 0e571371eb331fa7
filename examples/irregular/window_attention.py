"""Attention of each token to those within a sliding window, as in Longformer."""

import numpy as np
from tgauge_cases import Case, Value, exp, maximum, minimum
from workload import Workload, normal


def window_attention(case: Case, q: Value, k: Value, v: Value, reach: int) -> Value:
    """A token sees itself, and up to `reach` others on each side."""
    heads, tokens, width = q.shape
    with case.loops() as p:
        queries, keys, values = p.input(q), p.input(k), p.input(v)
        y = p.output("f32", q.shape)
        for head in p.range(heads, name="head"):
            for token in p.range(tokens, name="token"):
                first, end = maximum(token - reach, 0), minimum(token + reach + 1, tokens)
                scores = p.local("f32", [2 * reach + 1], name="scores")
                top = p.local("f32", name="top")
                top[()] = np.finfo("f4").min
                for other in p.range(first, end, name="scored"):
                    place = other - token + reach
                    scores[place] = queries[head, token] @ keys[head, other] * width**-0.5
                    top[()] = maximum(top, scores[place])
                total = p.local("f32", name="total")
                mixed = p.local("f32", [width], name="mixed")
                for other in p.range(first, end, name="mixed_in"):
                    weight = p.let(exp(scores[other - token + reach] - top), name="weight")
                    total += weight
                    mixed += weight * values[head, other]
                y[head, token] = mixed / total
    return y.result


def workload(heads: int = 2, tokens: int = 6, width: int = 4, reach: int = 2) -> Workload:
    random = np.random.default_rng(2)
    inputs = {name: normal(random, heads, tokens, width) for name in "qkv"}
    return Workload(window_attention, inputs, {"reach": reach})
