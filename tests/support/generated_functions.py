"""Write functions at random, from a seed."""

import linecache
import math
import random as standard_random

import numpy as np


class _Writer:
    """The text of one function. Whole numbers are in a, b and c, and a list of them is in xs."""

    def __init__(self, seed, floats, draws, statements):
        self.source, self.floats, self.draws = standard_random.Random(seed), floats, draws
        self.names = ["a", "b", "c"] if statements else []
        self.lists = ["neighbours", "neighbours[1:]", *(["xs"] * 2 if statements else [])]

    def pick(self, *makers):
        chosen = self.source.choice([each for each in makers if each])
        return chosen() if callable(chosen) else chosen

    def leaf(self):
        return self.pick(
            "state",
            f"neighbours[{self.source.randrange(-2, 2)}]",
            str(self.source.randrange(-2, 6)),
            "sum(neighbours)",
            self.draws and "random.randrange(4)",
            *self.names,
        )

    def items(self, depth):
        base = self.source.choice(self.lists)
        if depth <= 0:
            return base
        return self.pick(
            base,
            lambda: f"[n for n in {base} if n {self.comparison()} {self.leaf()}]",
            lambda: f"[n {self.source.choice('+-*^')} {self.leaf()} for n in {base}]",
            lambda: f"sorted({self.items(depth - 1)})",
            lambda: f"{self.items(depth - 1)}[{self.leaf()} :]",
            lambda: f"({self.leaf()}, *{self.items(depth - 1)})",
        )

    def comparison(self):
        return self.source.choice(["<", "<=", "==", "!=", ">", ">="])

    def number(self, depth):
        if depth <= 0:
            return self.leaf()

        def other():
            return self.number(self.source.randrange(depth))

        small = self.source.randrange(1, 5)
        return self.pick(
            lambda: f"({other()} {self.source.choice('+-+-*^&|')} {other()})",
            lambda: f"({other()} {self.source.choice(['//', '%', '>>', '<<'])} {small})",
            lambda: f"({other()} {self.source.choice(['//', '%'])} ({other()} or -3))",
            lambda: f"({other()} if {self.condition(depth - 1)} else {other()})",
            lambda: f"({other()} {self.source.choice(['and', 'or'])} {other()})",
            lambda: f"({self.condition(depth - 1)})",
            lambda: f"{self.source.choice(['min', 'max'])}({other()}, {other()})",
            lambda: f"{self.source.choice(['abs', '-'])}({other()})",
            lambda: f"(3, 1, 4)[{other()} % 3]",
            lambda: f"{self.source.choice(['sum', 'len'])}({self.items(depth - 1)})",
            lambda: f"len(set({self.items(depth - 1)}))",
            lambda: f"max({self.items(depth - 1)}, key=lambda n: n % {small}, default={other()})",
            lambda: f"{self.items(depth - 1)}.count({other()})",
            lambda: f"({self.items(depth - 1)} or [0])[{self.source.choice([0, -1, 0, 1])}]",
            lambda: (
                f"int(np.array(({other()}, *neighbours)).{self.source.choice(['sum', 'argmax'])}())"
            ),
            self.floats
            and (lambda: f"{self.source.choice(['int', 'round'])}({self.real(depth - 1)})"),
            self.draws and (lambda: f"random.choice({self.items(depth - 1)} or [1])"),
        )

    def real(self, depth):
        a, b = self.number(depth), self.number(0)
        return self.pick(
            f"{a} / 3",
            f"({a} * 0.7 - {b})",
            f"math.sqrt(abs({a}))",
            f"max({a}, {b} / 2)",
            f"sum(n * 0.1 if n % 2 else n for n in {self.items(depth)}) * 10",
        )

    def condition(self, depth):
        return self.pick(
            lambda: f"{self.number(depth)} {self.comparison()} {self.leaf()}",
            lambda: f"{self.leaf()} < {self.number(depth)} <= {self.leaf()}",
            lambda: f"{self.number(depth)} in {self.items(depth)}",
            lambda: f"(not {self.number(depth)})",
            lambda: f"any(n {self.comparison()} {self.leaf()} for n in {self.items(depth)})",
            self.draws and (lambda: f"random.random() < 1 / (2 + abs({self.leaf()}))"),
        )

    def block(self, depth, in_loop=False):
        lines = [self.statement(depth, in_loop) for _ in range(self.source.randint(1, 3))]
        return "".join(f"    {line}\n" for text in lines for line in text.splitlines())

    def statement(self, depth, in_loop):
        name, other = self.source.sample(self.names, 2)
        exits = ["break", "continue"] if in_loop else []
        simple = [
            lambda: f"{name} = {self.number(2)} % 50",
            lambda: f"{name} {self.source.choice(['+=', '-=', '^='])} {self.number(1)} % 9",
            lambda: f"{name}, {other} = {other}, {self.leaf()}",
            lambda: f"xs[{self.leaf()} % len(xs)] = {self.leaf()}",
            not in_loop and (lambda: f"xs.append({self.number(1)})"),
            lambda: (
                f"if {self.condition(1)}:\n    {self.source.choice([*exits, f'return {name}'])}"
            ),
        ]
        if depth <= 0:
            return self.pick(*simple)

        def inner(loop=in_loop):
            return self.block(depth - 1, loop)

        turns = f"turns{depth}"
        return self.pick(
            *simple,
            lambda: f"if {self.condition(1)}:\n{inner()}",
            lambda: f"if {self.condition(1)}:\n{inner()}else:\n{inner()}",
            lambda: f"for {name} in {self.items(1)}:\n{inner(True)}",
            lambda: f"for {name} in range({self.leaf()} % 4):\n{inner(True)}else:\n{inner()}",
            lambda: (
                f"{turns} = {self.number(1)} % 40\n"
                f"while {turns} > 0:\n    {turns} -= 1 + {name} % 3\n{inner(True)}"
            ),
            lambda: (
                f"match {self.leaf()}:\n    case 0 | 2: {name} += 1\n    case n if n > 3: return n"
            ),
            lambda: f"try:\n    {name} //= {self.leaf()}\nexcept ZeroDivisionError:\n{inner()}",
        )


def generated(seed, *, with_source=True):
    """Return a function from whole numbers to a whole number, and its text."""
    draws, statements = seed % 3 == 0, with_source and seed % 4 != 0
    writer = _Writer(seed, seed % 2 == 1, draws, statements)
    text = f"def rule(state, neighbours{', random' * draws}):\n"
    if statements:
        text += "    a, b, c, xs = state, 0, 1, [state, *neighbours[:2]]\n"
        text += writer.block(2) + writer.block(1)
    text += f"    return {writer.number(3 if with_source else 2)}{' + a - b + c' * statements}\n"
    file, names = f"<generated {seed} {with_source}>", {"math": math, "np": np}
    if with_source:  # As a notebook keeps its cells.
        linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file
    exec(compile(text, file, "exec"), names)
    return names["rule"], text
