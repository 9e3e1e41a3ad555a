"""A GPU in NumPy: an interpreter of PTX, and as much of CuPy as lifelab uses.

The product runs on it unchanged, and the text that is interpreted is the text that a driver would
be given. It is stricter than a card: an access that is unaligned or outside the kernel's arrays,
a shuffle that part of a warp misses, and an instruction that is not listed here all fail.
"""

import operator
import re
import weakref
from contextlib import contextmanager
from functools import cache, reduce
from types import SimpleNamespace

import numpy as np

WARP = 32
BLOCK_LIMIT = 1024


def lop3(a, b, c, table):
    """The OR of the minterms that the table has, with bit 4a + 2b + c for each."""
    inputs, table = [(~a, a), (~b, b), (~c, c)], int(table[0])
    minterms = (
        inputs[0][case >> 2] & inputs[1][case >> 1 & 1] & inputs[2][case & 1]
        for case in range(8)
        if table >> case & 1
    )
    return reduce(operator.or_, minterms, a ^ a)


def joined(low, high):
    return high.astype(np.uint64) << 32 | low


# Operands arrive in the instruction's type, and the result is cut to its register's.
INSTRUCTIONS = {
    "add": operator.add,
    "and": operator.and_,
    "bfe": lambda a, start, length: a >> start & (1 << length) - 1,
    "cvt": lambda a: a,
    "div": lambda a, b: (a - np.fmod(a, b)) // b,
    "ld.param": lambda a: a,
    "lop3": lop3,
    "mad.lo": lambda a, b, c: a * b + c,
    "max": np.maximum,
    "min": np.minimum,
    "mov": lambda a: a,
    "mul.lo": operator.mul,
    "mul.wide": lambda a, b: a.astype(f"{a.dtype.kind}8") * b,
    "neg": operator.neg,
    "not": operator.invert,
    "or": operator.or_,
    "popc": np.bitwise_count,
    "rem": np.fmod,
    "selp": lambda a, b, condition: np.where(condition, a, b),
    "shf.l.wrap": lambda low, high, by: joined(low, high) << (by & 31) >> 32,
    "shf.r.wrap": lambda low, high, by: joined(low, high) >> (by & 31),
    "shl": operator.lshift,
    "shr": operator.rshift,
    "sub": operator.sub,
    "xor": operator.xor,
    **{f"setp.{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
}
TYPES = {"pred": np.dtype(bool)} | {
    f"{letter}{8 * size}": np.dtype(f"{kind}{size}")
    for letter, kind in ("bu", "uu", "si")
    for size in (1, 2, 4, 8)
}
REGISTERS = {"%p": "pred", "%rs": "b16", "%r": "b32", "%rd": "b64"}


@cache
def parsed(ptx):
    """Return the instructions, as (guard, name, type, operands), and the labels' places."""
    body = re.sub(r"//.*", "", ptx[ptx.index("{") + 1 : ptx.rindex("}")])
    instructions, labels = [], {}
    for line in map(str.strip, body.splitlines()):
        if line.endswith(":"):
            labels[line[:-1]] = len(instructions)
        elif line and not line.startswith((".reg", ".pragma")):
            guard, opcode, operands = re.fullmatch(r"(?:@(\S+) )?([\w.]+)\s*(.*);", line).groups()
            name = ".".join(part for part in opcode.split(".") if part not in (*TYPES, "uni"))
            types = [TYPES[part] for part in opcode.split(".") if part in TYPES] or [None]
            assert guard is None or name == "bra", line
            instructions.append((guard, name, types[-1], re.findall(r"[^\s,\[\]]+", operands)))
    return instructions, labels


@cache
def register_type(name):
    return TYPES[REGISTERS[name.rstrip("0123456789")]]


@cache
def constant(text):
    return np.array([int(text, 0) % 2**64], np.uint64)


class Launch:
    """All of a launch's threads at once. Those furthest behind run next, but a shuffle waits."""

    def __init__(self, name, ptx, blocks, block, arguments):
        assert block % WARP == 0
        assert 0 < block <= BLOCK_LIMIT
        assert len(arguments) == len(re.findall(rf"\.param \.u64 {name}_param", ptx))
        self.threads = np.arange(blocks * block)
        self.registers = {
            "%ctaid.x": self.threads // block,
            "%ntid.x": np.array([block]),
            "%tid.x": self.threads % block,
        }
        self.arrays = {}
        for index, argument in enumerate(arguments):
            if isinstance(argument, DeviceArray):
                assert argument.host.flags.c_contiguous
                self.arrays[index + 1] = argument.host.reshape(-1).view(np.uint8)
                argument = np.int64(index + 1 << 40)
            assert type(argument) is np.int64
            self.registers[f"{name}_param_{index}"] = np.array([argument])

        self.run(*parsed(ptx))

    def run(self, instructions, labels):
        end, places = len(instructions), np.zeros_like(self.threads)
        waits = np.array([name.startswith("shfl") for _, name, _, _ in instructions] + [True])
        while places.min() < end:
            place = int(places[np.argmin(places + waits[places] * end)])
            self.active = places == place
            self.everyone = self.active.all()
            while instructions[place][1] not in ("bra", "ret"):
                self.execute(*instructions[place][1:])
                place += 1
                if not self.everyone and (waits[place] or place in labels.values()):
                    places[self.active] = place
                    break
            else:
                guard, name, _, operands = instructions[place]
                taken = not guard or self.registers[guard.lstrip("!")] != guard.startswith("!")
                target = labels[operands[0]] if name == "bra" else end
                places = np.where(self.active, np.where(taken, target, place + 1), places)

    def execute(self, name, type_, operands):
        if name == "st.global":
            memory, indices = self.locate(operands[0], type_)
            memory[indices] = self.spread(self.read(operands[1], type_))[self.active]
            return
        if name == "ld.global":
            memory, indices = self.locate(operands[1], type_)
            result = np.zeros(len(self.threads), type_)
            result[self.active] = memory[indices]
        elif name == "atom.global.add":
            memory, indices = self.locate(operands[1], type_)
            np.add.at(memory, indices, self.spread(self.read(operands[2], type_))[self.active])
            return  # No kernel reads the old value.
        elif name.startswith("shfl.sync"):
            result = self.shuffle(name, self.read(operands[1], type_), *map(int, operands[2:]))
        else:
            with np.errstate(divide="ignore"):  # Threads that are waiting compute rubbish.
                result = INSTRUCTIONS[name](*(self.read(text, type_) for text in operands[1:]))
        result = result.astype(register_type(operands[0]), copy=False)
        if not self.everyone and operands[0] in self.registers:
            result = np.where(self.active, result, self.registers[operands[0]])
        self.registers[operands[0]] = result

    def read(self, text, type_):
        value = self.registers.get(text)
        return (constant(text) if value is None else value).astype(type_, copy=False)

    def spread(self, values):
        return np.broadcast_to(values, self.threads.shape)

    def locate(self, text, type_):
        """Return the array that an address such as %rd7+4 lies in, and the active places in it."""
        register, _, offset = text.partition("+")
        addresses = self.spread(self.read(register, np.int64))[self.active] + int(offset or 0)
        (array,) = np.unique(addresses >> 40)
        indices, misalignment = np.divmod(addresses % 2**40, type_.itemsize)
        assert not misalignment.any()
        return self.arrays[array].view(type_), indices

    def shuffle(self, name, values, distance, bound, members):
        warps = self.active.reshape(-1, WARP)
        assert members == -1
        assert self.everyone or (warps == warps[:, :1]).all()
        lane = np.arange(WARP)
        source, allowed = {
            "shfl.sync.up": (lane - distance, lane - distance >= bound),
            "shfl.sync.down": (lane + distance, lane + distance <= bound),
        }[name]
        return self.spread(values).reshape(-1, WARP)[:, np.where(allowed, source, lane)].ravel()


def on_device(operation):
    def apply(*operands, **options):
        given = (x.host if isinstance(x, DeviceArray) else x for x in operands)
        result = DeviceArray(operands[0].gpu, np.asarray(operation(*given, **options)))
        result.card = operands[0].card
        return result

    return apply


class DeviceArray:
    """As a cupy.ndarray, which NumPy cannot read."""

    def __init__(self, gpu, host):
        self.gpu, self.host, self.card = gpu, host, gpu.current
        self.shape, self.size, self.dtype = host.shape, host.size, host.dtype
        self.flags = host.flags

    real = property(on_device(np.real))
    any, max, reshape = on_device(np.any), on_device(np.max), on_device(np.ndarray.reshape)
    __ne__, __eq__, __hash__ = on_device(operator.ne), on_device(operator.eq), None
    __xor__, sum = on_device(operator.xor), on_device(np.sum)
    __getitem__, __rsub__ = on_device(operator.getitem), on_device(lambda a, b: b - a)

    def __setitem__(self, index, values):
        self.host[index] = values.host

    def __int__(self):
        return int(self.host)

    def __bool__(self):
        return bool(self.host)

    def __array__(self, dtype=None, copy=None):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    def __dlpack_device__(self):
        return 2, self.card

    def get(self):
        self.gpu.bytes_copied += self.host.nbytes
        return self.host.copy()

    def set(self, array):
        assert (array.shape, array.dtype) == (self.shape, self.dtype)
        self.gpu.bytes_copied += array.nbytes
        self.host[...] = array


class Tensor:
    """As a torch.Tensor on a card."""

    def __init__(self, array, requires_grad=False):
        self.array, self.shape, self.requires_grad = array, array.shape, requires_grad
        self.__dlpack_device__ = array.__dlpack_device__

    def detach(self):
        return Tensor(self.array)


TORCH = SimpleNamespace(Tensor=Tensor, from_dlpack=Tensor)


class CUDARuntimeError(RuntimeError):
    pass


class CUDADriverError(RuntimeError):
    pass


class OutOfMemoryError(MemoryError):
    pass


class EmulatedCupy:
    """Stands for the module `cupy`, on a machine with two small cards."""

    def __init__(self):
        self.current, self.free_bytes, self.bytes_copied = 0, 2**30, 0
        self.launches = []  # The name of each kernel launched.
        self.stream = SimpleNamespace(synchronize=lambda: None)
        self.cuda = SimpleNamespace(
            Device=self._device,
            Module=lambda: Module(self),
            get_current_stream=lambda: self.stream,
            driver=SimpleNamespace(CUDADriverError=CUDADriverError),
            memory=SimpleNamespace(OutOfMemoryError=OutOfMemoryError),
            runtime=SimpleNamespace(
                CUDARuntimeError=CUDARuntimeError,
                driverGetVersion=lambda: 12080,
                getDevice=lambda: self.current,
            ),
        )

    def _device(self, number):
        @contextmanager
        def selected():
            before, self.current = self.current, number
            try:
                yield
            finally:
                self.current = before

        device = selected()
        device.attributes = {"MultiProcessorCount": 2}
        return device

    def _release(self, size):
        self.free_bytes += size

    def empty(self, shape, dtype):
        size = int(np.prod(shape, dtype=object)) * np.dtype(dtype).itemsize
        if size > self.free_bytes:
            raise OutOfMemoryError(f"Out of memory allocating {size:,} bytes")
        array = DeviceArray(self, np.full(size, 0xA5, np.uint8).view(dtype).reshape(shape))
        self.free_bytes -= size
        weakref.finalize(array, self._release, size)
        return array

    def zeros(self, shape, dtype):
        array = self.empty(shape, dtype)
        array.host[...] = 0
        return array

    def asarray(self, array, order=None):
        if isinstance(array, DeviceArray):
            assert array.flags.c_contiguous
            return array
        self.bytes_copied += array.nbytes
        return DeviceArray(self, np.array(array, order=order or "K"))

    def ascontiguousarray(self, array, dtype):
        with np.errstate(invalid="ignore"):
            return DeviceArray(self, np.ascontiguousarray(array.host, dtype))

    def from_dlpack(self, array):
        if isinstance(array, Tensor) and array.requires_grad:
            raise BufferError("Can't export tensors that require gradient, use tensor.detach()")
        return array.array if isinstance(array, Tensor) else array


class Module:
    """As a cupy.cuda.Module, which belongs to the card that was current when it was loaded."""

    def __init__(self, gpu):
        self.gpu = gpu

    def load(self, image):
        self.ptx, self.card = image.decode("ascii"), self.gpu.current

    def get_function(self, name):
        assert f".entry {name}(" in self.ptx

        def launch(grid, block, arguments):
            cards = {value.card for value in arguments if isinstance(value, DeviceArray)}
            assert cards == {self.card} == {self.gpu.current}
            self.gpu.launches.append(name)
            Launch(name, self.ptx, *grid, *block, arguments)

        return launch
