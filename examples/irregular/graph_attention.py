"""Attention of each vertex to its neighbours in a graph of compressed rows, as in GAT."""

import numpy as np
from tgauge_cases import Case, Value, exp, maximum, where
from workload import Workload, normal


def graph_attention(
    case: Case, x: Value, starts: Value, sources: Value, w: Value, a: Value, most_edges: int
) -> Value:
    """The edges into `vertex` come from `sources[starts[vertex] : starts[vertex + 1]]`."""
    h = (x @ w).named("h")
    vertices, width = h.shape
    with case.loops() as p:
        features, first_edge, source_of = p.input(h), p.input(starts), p.input(sources)
        # An edge's score has a part from its source, and a part from its target.
        parts = p.input((h @ a).named("parts"))
        y = p.output("f32", h.shape)
        for vertex in p.range(vertices, name="vertex"):
            first, end = first_edge[vertex], first_edge[vertex + 1]
            scores = p.local("f32", [most_edges], name="scores")
            top = p.local("f32", name="top")
            top[()] = np.finfo("f4").min
            for edge in p.range(end - first, limit=most_edges, name="scored"):
                raw = p.let(parts[source_of[first + edge], 0] + parts[vertex, 1], name="raw")
                scores[edge] = where(raw > 0, raw, 0.2 * raw)
                top[()] = maximum(top, scores[edge])
            total = p.local("f32", name="total")
            mixed = p.local("f32", [width], name="mixed")
            for edge in p.range(end - first, limit=most_edges, name="mixed_in"):
                weight = p.let(exp(scores[edge] - top), name="weight")
                total += weight
                mixed += weight * features[source_of[first + edge]]
            y[vertex] = mixed / total
    return y.result


def workload(vertices: int = 6, most_edges: int = 4, width: int = 4) -> Workload:
    """Each vertex has an edge from itself, and a random number from others."""
    random = np.random.default_rng(7)
    degrees = random.integers(1, most_edges + 1, vertices)
    rows = [
        (vertex + np.append(0, 1 + random.choice(vertices - 1, degree - 1, replace=False)))
        % vertices
        for vertex, degree in enumerate(degrees)
    ]
    inputs = {
        "x": normal(random, vertices, width),
        "starts": np.append(0, np.cumsum(degrees)),
        "sources": np.concatenate(rows),
        "w": normal(random, width, width, scale=width**-0.5),
        "a": normal(random, width, 2, scale=width**-0.5),
    }
    return Workload(graph_attention, inputs, {"most_edges": most_edges})
