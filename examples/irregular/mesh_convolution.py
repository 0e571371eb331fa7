"""A convolution over each face of a triangle mesh and its three neighbours, as in SubdivNet."""

import numpy as np
from tgauge_cases import Case, Value
from workload import Workload, normal


def mesh_convolution(case: Case, x: Value, neighbours: Value, w: Value) -> Value:
    """Its four terms don't depend on which neighbour comes first."""
    faces, channels = x.shape
    with case.loops() as p:
        features, ring, weights = p.input(x), p.input(neighbours), p.input(w)
        y = p.output("f32", [faces, w.shape[2]])
        for face in p.range(faces, name="face"):
            terms = p.local("f32", [4, channels], name="terms")
            terms[0] = features[face]
            for side in p.range(3, name="side"):
                neighbour = features[ring[face, side]]
                terms[1] += neighbour
                terms[2] += abs(neighbour - features[ring[face, (side + 1) % 3]])
                terms[3] += abs(neighbour - features[face])
            for term in p.range(4, name="term"):
                for channel in p.range(channels, name="channel"):
                    y[face] += terms[term, channel] * weights[term, channel]
    return y.result


def torus(rows: int, columns: int) -> np.ndarray:
    """The neighbours of each face, in a wrapped grid whose squares are cut in two."""
    lower = 2 * np.arange(rows * columns, dtype="i4").reshape(rows, columns)
    upper = lower + 1
    of_lower = [upper, np.roll(upper, 1, axis=0), np.roll(upper, 1, axis=1)]
    of_upper = [lower, np.roll(lower, -1, axis=0), np.roll(lower, -1, axis=1)]
    return np.stack(of_lower + of_upper, axis=-1).reshape(-1, 3)


def workload(rows: int = 2, columns: int = 2, channels: int = 3, filters: int = 4) -> Workload:
    random = np.random.default_rng(5)
    count = 2 * rows * columns * channels
    # No two are equal, since abs() has no gradient at 0.
    distinct = (random.permutation(count) - count // 2) * 4 / 2 ** count.bit_length()
    inputs = {
        "x": distinct.astype("f4").reshape(-1, channels),
        "neighbours": torus(rows, columns),
        "w": normal(random, 4, channels, filters, scale=channels**-0.5),
    }
    return Workload(mesh_convolution, inputs)
