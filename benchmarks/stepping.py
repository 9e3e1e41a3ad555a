"""What it costs to stop or to count at each generation: python benchmarks/stepping.py"""

from functools import partial

from harness import median_seconds, print_machine, print_table, random_board

import lifelab

CALLS = 2000
CURVES = [
    ("B3/S23", (64, 64), 100_000),
    ("B3/S23", (512, 512), 10_000),
    ("B3/S23", (4096, 4096), 500),
    ("345/2/4", (2048, 2048), 500),
    ("B3/S23", (2000, 64, 64), 1000),
    ("Rule 30", (100_000,), 20_000),
    ("R5,C2,S33-57,B34-45,NM", (1024, 1024), 200),
]


def step_row(name, board):
    simulation = lifelab.Simulation(board, engine="dense")
    simulation.advance()
    apart = median_seconds(lambda: [simulation.advance() for _ in range(CALLS)])
    together = median_seconds(partial(simulation.advance, CALLS))
    return name, f"{apart / CALLS * 1e6:.1f}", f"{together / CALLS * 1e6:.2f}"


def curve_row(rule, shape, steps):
    board, times = random_board(*shape), []
    for function in lifelab.evolve, lifelab.populations:
        job = partial(function, board, steps, rule=rule, engine="dense", threads=1)
        job()
        times.append(median_seconds(job, repeats=3))
    figures = *(f"{each * 1e3:.1f}" for each in times), f"{times[1] / times[0]:.2f}"
    return rule, " x ".join(map(str, shape)), f"{steps:,}", *figures


if __name__ == "__main__":
    print_machine()
    board = random_board(64, 64)
    starts = [("array", board), ("Pattern", lifelab.Pattern.from_numpy(board, rule="Life:T"))]
    headings = ["64 x 64", "advance(), µs (target: 20 more)", "A step of a long advance, µs"]
    print_table(headings, (step_row(*each) for each in starts))
    headings = ["Rule", "Board", "Steps", "evolve, ms", "populations, ms", "Ratio (target: 1.5)"]
    print_table(headings, (curve_row(*each) for each in CURVES))
