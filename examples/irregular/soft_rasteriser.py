"""The soft silhouette of some triangles, as in SoftRas with its barycentric distance."""

import numpy as np
from tgauge_cases import Array, Case, Value, exp, minimum
from workload import Workload, normal

Point = tuple[Array, Array]


def doubled_area(a: Point, b: Point, c: Point) -> Array:
    """It is negative if the corners run clockwise."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def soft_rasteriser(case: Case, vertices: Value, faces: Value, size: int, blur: float) -> Value:
    """The image shows the unit square. Every face covers every pixel with some probability."""
    count = len(faces)
    with case.loops() as p:
        # With the faces innermost, the loop over them reads contiguous memory.
        corners = p.input(vertices[faces].transpose(1, 2, 0).named("corners"))
        y = p.output("f32", [size, size])
        for row in p.range(size, name="row"):
            for column in p.range(size, name="column"):
                across = p.let((column.astype("f32") + 0.5) / size, name="across")
                down = p.let((row.astype("f32") + 0.5) / size, name="down")
                pixel = across, down
                misses = p.local("f32", [count], name="misses")
                for face in p.range(count, name="face"):
                    a, b, c = ((corner[0, face], corner[1, face]) for corner in corners)
                    area = p.let(doubled_area(a, b, c), name="area")
                    u, v, w = (
                        p.let(doubled_area(*edge, pixel) / area, name="share")
                        for edge in [(b, c), (c, a), (a, b)]
                    )
                    depth = p.let(minimum(minimum(u, v), w), name="depth")
                    misses[face] = 1 / (1 + exp(depth * abs(depth) * (1 / blur)))
                uncovered = p.local("f32", name="uncovered")
                uncovered[()] = 1
                for face in p.range(count, name="factor"):
                    uncovered *= misses[face]
                y[row, column] = 1 - uncovered
    return y.result


def workload(squares: int = 1, size: int = 4, blur: float = 0.25) -> Workload:
    """A crumpled sheet, with two faces in each of its `squares` by `squares` squares."""
    along = np.linspace(0.2, 0.8, squares + 1)
    grid = np.stack(np.meshgrid(along, along), axis=-1).reshape(-1, 2)
    jitter = 0.6 / squares * normal(np.random.default_rng(3), *grid.shape, scale=0.08)
    ids = np.arange(len(grid), dtype="i4").reshape(squares + 1, -1)
    a, b, c, d = ids[:-1, :-1], ids[:-1, 1:], ids[1:, :-1], ids[1:, 1:]
    inputs = {
        "vertices": np.round(grid + jitter, 4).astype("f4"),
        "faces": np.stack([a, b, c, b, d, c], axis=-1).reshape(-1, 3),
    }
    return Workload(soft_rasteriser, inputs, {"size": size, "blur": blur})
