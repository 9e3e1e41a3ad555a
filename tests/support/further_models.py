"""Well-known lattice models, written as a scientist would write them. Each must compile."""

import cmath
import math
from collections import Counter
from enum import IntEnum, IntFlag
from typing import NamedTuple

import numpy as np

MODELS = []
CROSS = {"neighbourhood": "von-neumann"}
TURNS = {"update": "asynchronous", **CROSS}


def model(**options):
    return lambda function: MODELS.append((function, options))


class Excitable(NamedTuple):
    u: float
    v: float


@model(states=Excitable, **CROSS)
def barkley(cell, neighbours, *, a=0.75, b=0.06, epsilon=0.08, dt=0.01):
    u, v = cell
    laplacian = np.sum([n.u for n in neighbours]) - 4 * u
    return u + dt * (laplacian + u * (1 - u) * (u - (v + b) / a) / epsilon), v + dt * (u - v)


@model(states=Excitable, **CROSS)
def brusselator(cell, neighbours, *, a=1.0, b=3.0, spread=(0.2, 0.02), dt=0.01):
    here = np.array(cell)
    flow = np.array(spread) * (np.array(neighbours).sum(axis=0) - 4 * here)
    u, v = here
    return Excitable(
        *here + dt * (flow + np.array([a - (b + 1) * u + u * u * v, b * u - u * u * v]))
    )


@model(states=Excitable, **CROSS)
def ginzburg_landau(cell, neighbours, *, alpha=0.5, beta=-1.5, dt=0.05):
    z = complex(*cell)
    laplacian = sum(complex(*n) for n in neighbours) - 4 * z
    z += dt * (z + (1 + 1j * alpha) * laplacian - (1 + 1j * beta) * abs(z) ** 2 * z)
    return Excitable(z.real, z.imag)


BIHARMONIC = np.zeros((5, 5))
BIHARMONIC[2], BIHARMONIC[:, 2], BIHARMONIC[1::2, 1::2] = [1, -8, 20, -8, 1], [1, -8, 20, -8, 1], 2


@model(states=np.float32, neighbourhood=np.ones((5, 5)))
def swift_hohenberg(u, patch, *, r=0.3, dt=0.01):
    patch = np.reshape(patch, (5, 5))
    laplacian = patch[1, 2] + patch[3, 2] + patch[2, 1] + patch[2, 3] - 4 * u
    return u + dt * ((r - 1) * u - 2 * laplacian - (BIHARMONIC * patch).sum() - u**3)


@model(states=float)
def kuramoto(phase, neighbours, position, *, coupling=0.1):
    own = 0.1 * math.sin(position[0] * 12.9898 + position[1] * 78.233)
    return (phase + own + coupling * sum(math.sin(n - phase) for n in neighbours)) % math.tau


@model(states=float)
def vicsek_on_a_lattice(angle, neighbours, random, *, noise=0.3):
    mean = cmath.phase(sum(cmath.exp(1j * each) for each in (angle, *neighbours)))
    return mean + random.uniform(-noise, noise)


@model(states=float, update="checkerboard", **CROSS)
def xy_metropolis(angle, neighbours, random, *, temperature=0.9):
    def energy(theta):
        return -sum(math.cos(theta - n) for n in neighbours)

    trial = angle + random.gauss(0, 1)
    change = energy(trial) - energy(angle)
    return trial if change <= 0 or random.random() < math.exp(-change / temperature) else angle


class Spin(NamedTuple):
    x: float
    y: float
    z: float


@model(states=Spin, dimensions=3, update="checkerboard", **CROSS)
def heisenberg(spin, neighbours, random, *, beta=0.7):
    field = np.sum(neighbours, axis=0)
    trial = np.array([random.gauss(0, 1) for _ in range(3)])
    trial /= np.linalg.norm(trial)
    gain = field @ (trial - spin)
    return Spin(*trial) if random.random() < np.exp(beta * gain) else spin


@model(states=10, update="checkerboard", **CROSS)
def potts_heat_bath(state, neighbours, random, *, beta=1.4):
    weights = [math.exp(beta * neighbours.count(q)) for q in range(10)]
    return random.choices(range(10), weights)[0]


@model(states=np.int16, update="asynchronous")
def grain_growth(grain, neighbours, random):
    others = [n for n in neighbours if n != grain]
    if not others:
        return grain
    trial = random.choice(others)
    return trial if sum(n != trial for n in neighbours) <= len(others) else grain


@model(states=float)
def hegselmann_krause(opinion, neighbours, *, confidence=0.2):
    trusted = [n for n in (opinion, *neighbours) if abs(n - opinion) <= confidence]
    return sum(trusted) / len(trusted)


@model(states=float, **TURNS)
def deffuant(opinion, neighbours, random, *, threshold=0.3, mu=0.5):
    i = random.randrange(len(neighbours))
    gap = neighbours[i] - opinion
    if abs(gap) < threshold:
        neighbours[i] -= mu * gap
        opinion += mu * gap
    return opinion


Culture = NamedTuple("Culture", [(f"trait{i}", np.uint8) for i in range(5)])


@model(states=Culture, **TURNS)
def axelrod(culture, neighbours, random):
    other = random.choice(neighbours)
    differences = [i for i, (a, b) in enumerate(zip(culture, other, strict=True)) if a != b]
    if differences and random.random() < 1 - len(differences) / len(culture):
        traits = list(culture)
        i = random.choice(differences)
        traits[i] = other[i]
        return Culture(*traits)
    return culture


@model(names=["empty", "red", "blue"], update="asynchronous")
def schelling(kind, neighbours, random, *, wanted=0.4):
    counts = Counter(neighbours)
    people = len(neighbours) - counts[0]
    vacant = [i for i, n in enumerate(neighbours) if n == 0]
    if kind and people and vacant and counts[kind] / people < wanted:
        neighbours[random.choice(vacant)] = kind
        return 0
    return kind


class Species(IntEnum):
    WATER, FISH, SHARK = range(3)


class Sea(NamedTuple):
    who: Species
    age: np.int16
    energy: np.int16


WATER = Sea(Species.WATER, 0, 0)


@model(states=Sea, **TURNS)
def wa_tor(cell, neighbours, random, *, breed={Species.FISH: 3, Species.SHARK: 6}, meal=3):  # noqa: B006
    def places(kind):
        return [i for i, n in enumerate(neighbours) if n.who is kind]

    if cell.who is Species.WATER or (cell.who is Species.SHARK and cell.energy <= 0):
        return WATER
    cell = cell._replace(age=cell.age + 1, energy=cell.energy - (cell.who is Species.SHARK))
    prey = places(Species.FISH) if cell.who is Species.SHARK else []
    if not (choices := prey or places(Species.WATER)):
        return cell
    breeds = cell.age >= breed[cell.who]
    moved = cell._replace(age=0 if breeds else cell.age, energy=cell.energy + meal * bool(prey))
    neighbours[random.choice(choices)] = moved
    return Sea(cell.who, 0, meal) if breeds else WATER


@model(states=4, **TURNS)
def may_leonard(me, neighbours, random, *, rates=(1.0, 1.0, 2.5)):
    i = random.randrange(4)
    match random.choices(["hunt", "breed", "swap"], rates)[0]:
        case "hunt" if me and neighbours[i] == me % 3 + 1:
            neighbours[i] = 0
        case "breed" if not neighbours[i]:
            neighbours[i] = me
        case "swap":
            me, neighbours[i] = neighbours[i], me
    return me


@model(names=["vacant", "CO", "O"], **TURNS)
def ziff_gulari_barshad(site, neighbours, random, *, y=0.45):
    if site:
        return site
    order = list(range(4))
    random.shuffle(order)
    if random.random() < y:
        site = 1
    elif neighbours[order[0]] == 0:
        site = neighbours[order.pop(0)] = 2
    for i in order:
        if site and neighbours[i] == 3 - site:
            neighbours[i] = 0
            return 0
    return site


@model(states=int, dimensions=1, update="asynchronous")
def ballistic_deposition(height, neighbours):
    return max(height + 1, *neighbours)


@model(states=np.int32, **TURNS)
def manna(grains, neighbours, random):
    while grains > 1:
        for i in random.sample(range(4), 2):
            neighbours[i] += 1
        grains -= 2
    return grains


@model(states=float, **CROSS)
def olami_feder_christensen(stress, neighbours, *, alpha=0.2):
    return (stress if stress < 1 else 0) + alpha * sum(n for n in neighbours if n >= 1)


class Gas(IntFlag):
    NORTH, WEST, EAST, SOUTH = 1, 2, 4, 8


@model(states=Gas, **CROSS)
def hpp(cell, neighbours):
    above, left, right, below = neighbours
    cell = above & Gas.SOUTH | left & Gas.EAST | right & Gas.WEST | below & Gas.NORTH
    return ~cell if cell in (Gas.NORTH | Gas.SOUTH, Gas.EAST | Gas.WEST) else cell


@model(states=64, neighbourhood=[(1, 0), (1, 1), (0, 1), (-1, 0), (-1, -1), (0, -1)])
def fhp(cell, neighbours, random):
    bits = [n >> i & 1 for i, n in enumerate(neighbours)]
    if bits[:3] == bits[3:] and sum(bits) == 2:
        turn = random.choice((1, -1))
        bits = bits[turn:] + bits[:turn]
    elif bits in ([1, 0] * 3, [0, 1] * 3):
        bits = [1 - bit for bit in bits]
    return sum(bit << i for i, bit in enumerate(bits))


@model(names=["road", "eastbound", "southbound"], **CROSS)
def biham_middleton_levine(cell, neighbours, generation):
    north, west, east, south = neighbours
    moving, behind, ahead = (1, west, east) if generation % 2 == 0 else (2, north, south)
    if cell == moving and not ahead:
        return 0
    return moving if not cell and behind == moving else cell


class Trail(NamedTuple):
    black: bool
    ant: np.int8  # 0, or 1 more than its direction


@model(states=Trail, neighbourhood=[(0, 1), (-1, 0), (0, -1), (1, 0)])
def langtons_ant(cell, behind):
    def heading(each):
        return (each.ant - 1 + (-1 if each.black else 1)) % 4 if each.ant else None

    arriving = next((way + 1 for way, n in enumerate(behind) if heading(n) == way), 0)
    return Trail(cell.black ^ bool(cell.ant), arriving)


DISTANCE = np.delete(np.hypot(*np.mgrid[-6:7, -6:7]), 84)


@model(radius=6)
def young_turing(state, neighbours, *, inhibition=0.25):
    weights = np.where(DISTANCE < 2.3, 1, np.where(DISTANCE <= 6, -inhibition, 0))
    field = weights @ neighbours
    return state if field == 0 else field > 0


@model(states=np.float32, radius=6)
def smooth_life(value, neighbours, *, birth=(0.278, 0.365), death=(0.267, 0.445), dt=0.1):
    def step(x, at, width):
        return 1 / (1 + np.exp(-4 * (x - at) / width))

    cells = np.asarray(neighbours)
    inner = (value + cells[DISTANCE <= 2].sum()) / (1 + np.count_nonzero(DISTANCE <= 2))
    outer = cells[(DISTANCE > 2) & (DISTANCE <= 6)].mean()
    alive = step(inner, 0.5, 0.147)
    low, high = (b * (1 - alive) + d * alive for b, d in zip(birth, death, strict=True))
    target = step(outer, low, 0.028) * (1 - step(outer, high, 0.028))
    return np.clip(value + dt * (2 * target - 1), 0, 1)


class Town(NamedTuple):
    susceptible: np.int32
    infected: np.int32
    recovered: np.int32


@model(states=Town, **CROSS)
def metapopulation(town, neighbours, random, *, beta=0.3, gamma=0.1):
    def binomial(n, p):
        return sum(random.random() < p for _ in range(n))

    pressure = (town.infected + 0.1 * sum(n.infected for n in neighbours)) / max(1, sum(town))
    new = binomial(town.susceptible, -math.expm1(-beta * pressure))
    cured = binomial(town.infected, gamma)
    return Town(town.susceptible - new, town.infected + new - cured, town.recovered + cured)


SLOPE = np.random.default_rng(0).random((8, 8))
WIND = [math.cos(math.atan2(dy, dx)) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dx or dy]


@model(names=["bare", "fuel", "burning", "burnt"])
def alexandridis_wildfire(state, neighbours, random, position, *, speed=5.0):
    if state != 1:
        return 3 if state == 2 else state
    x, y = position
    for other, along in zip(neighbours, WIND, strict=True):
        chance = 0.58 * math.exp(0.045 * speed + 0.131 * speed * (along - 1) + 0.078 * SLOPE[y][x])
        if other == 2 and random.random() < chance:
            return 2
    return 1


class Terrain(NamedTuple):
    height: np.float32
    drains_to: np.int8


@model(states=Terrain)
def steepest_descent(cell, neighbours):
    lengths = [math.sqrt(2), 1, math.sqrt(2), 1, 1, math.sqrt(2), 1, math.sqrt(2)]
    slopes = {i: (cell.height - n.height) / lengths[i] for i, n in enumerate(neighbours)}
    downhill = {i: slope for i, slope in slopes.items() if slope > 0}
    return cell._replace(drains_to=max(downhill, key=downhill.get) if downhill else -1)


@model(states=np.int32, **CROSS)
def distance_transform(steps, neighbours):
    return min((n + 1 for n in neighbours if n > 0), default=0) if steps == 0 else steps


@model(states=3, neighbourhood="margolus")
def diffusion_limited_aggregation(block, random):
    if 2 in block:
        return [2 if cell else 0 for cell in block]
    turned = np.rot90(np.reshape(block, (2, 2)), random.choice([1, -1]))
    return turned.ravel()


BILLIARDS = {(1, 0, 0, 0): (0, 0, 0, 1), (0, 1, 0, 0): (0, 0, 1, 0), (1, 0, 0, 1): (0, 1, 1, 0)}
BILLIARDS |= {after: before for before, after in BILLIARDS.items()}


@model(neighbourhood="margolus")
def billiard_balls(block):
    return BILLIARDS.get(block, block)


@model(states=np.uint8, neighbourhood=[])
def mandelbrot(_, neighbours, position):
    c, z = complex(position[0] / 4 - 1.5, position[1] / 4 - 1), 0
    for turn in range(20):
        z = z * z + c
        if abs(z) > 2:
            return turn
    return 255
