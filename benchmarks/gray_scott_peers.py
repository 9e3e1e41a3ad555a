"""Gray-Scott in float32 as each peer's documentation would have it, for `field_models`.

Each takes the two fields and returns `run(steps)`, which gives v. Devito and pystencils need a C
compiler, and are left out if they are not installed. Their edges are dead, which is their fastest.
"""

import numba
import numpy as np

FEED, KILL = 0.035, 0.064


def with_devito(u0, v0):
    import devito

    devito.configuration.update("log-level", "WARNING")
    grid = devito.Grid(shape=u0.shape, dtype=np.float32)
    u, v = (devito.TimeFunction(name=name, grid=grid, space_order=2) for name in "uv")
    (x, y), t = grid.dimensions, grid.stepping_dim
    u.data[0], v.data[0] = u0, v0

    def laplacian(f):
        return f[t, x - 1, y] + f[t, x + 1, y] + f[t, x, y - 1] + f[t, x, y + 1] - 4 * f

    operator = devito.Operator(
        [
            devito.Eq(u.forward, u + 0.16 * laplacian(u) - u * v**2 + FEED * (1 - u)),
            devito.Eq(v.forward, v + 0.08 * laplacian(v) + u * v**2 - (FEED + KILL) * v),
        ]
    )

    def run(steps):
        operator.apply(time_M=steps - 1)
        return v.data[steps % 2]

    return run


def with_pystencils(u0, v0):
    import pystencils

    arrays = [np.pad(each, 1) for each in (u0, v0, 0 * u0, 0 * v0)]
    u, v, u1, v1 = pystencils.fields(
        "u, v, u1, v1: float32[2D]", **dict(zip(["u", "v", "u1", "v1"], arrays, strict=True))
    )

    def laplacian(f):
        return f[-1, 0] + f[1, 0] + f[0, -1] + f[0, 1] - 4 * f.center

    reaction = u.center * v.center**2
    updates = [
        pystencils.Assignment(
            u1.center, u.center + 0.16 * laplacian(u) - reaction + FEED * (1 - u.center)
        ),
        pystencils.Assignment(
            v1.center, v.center + 0.08 * laplacian(v) + reaction - (FEED + KILL) * v.center
        ),
    ]
    kernel = pystencils.create_kernel(updates, default_dtype="float32").compile()
    return _swapping(lambda u, v, u1, v1: kernel(u=u, v=v, u1=u1, v1=v1), arrays)


@numba.njit(fastmath=True)
def _tuned(u, v, u1, v1):
    single = np.float32
    for y in range(1, len(u) - 1):
        ua, ub, uc, va, vb, vc = u[y - 1], u[y], u[y + 1], v[y - 1], v[y], v[y + 1]
        ur, vr = u1[y], v1[y]
        for x in range(len(ub) - 2):
            a, b = ub[x + 1], vb[x + 1]
            reaction = a * b * b
            spread_a = ua[x + 1] + uc[x + 1] + ub[x] + ub[x + 2] - single(4) * a
            spread_b = va[x + 1] + vc[x + 1] + vb[x] + vb[x + 2] - single(4) * b
            ur[x + 1] = a + single(0.16) * spread_a - reaction + single(FEED) * (single(1) - a)
            vr[x + 1] = b + single(0.08) * spread_b + reaction - single(FEED + KILL) * b


def with_numba(u0, v0):
    return _swapping(_tuned, [np.pad(each, 1) for each in (u0, v0, 0 * u0, 0 * v0)])


def _swapping(step, arrays):
    def run(steps):
        for _ in range(steps):
            step(*arrays)
            arrays[:] = arrays[2:] + arrays[:2]
        return arrays[1][1:-1, 1:-1]

    return run


PEERS = {"Devito": with_devito, "pystencils": with_pystencils, "tuned Numba": with_numba}
