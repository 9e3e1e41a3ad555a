"""The instruction sets that kernels are generated for, and the step from LLVM IR to machine code.

Compiling a kernel takes some tens of milliseconds, so nothing is cached on disk.
"""

import ctypes
import os
import sys
from functools import cache
from typing import NamedTuple

from llvmlite import binding as llvm
from llvmlite import ir

from lifelab._errors import InputError
from lifelab._host.loading import loading, off_the_clock


class Target(NamedTuple):
    """An instruction set."""

    name: str
    architecture: str
    lanes: int  # 64-bit words in a vector
    features: tuple[str, ...]  # what the processor must have, in LLVM's names
    ternary: bool = False  # has three-input gates
    registers: int = 16
    aes_lanes: int = 0  # words in the widest vector that its AES instructions take, if it has any


TARGETS = (  # Best first.
    Target("avx512", "x86_64", 8, ("avx512f", "avx512bw", "avx512vl"), ternary=True, registers=32),
    Target("avx2", "x86_64", 4, ("avx2", "popcnt")),
    Target("sse2", "x86_64", 2, ("sse2",)),
    Target("neon", "aarch64", 2, (), registers=32),
)
_USUAL_WITH_AVX2 = "fma", "bmi", "bmi2", "lzcnt"


@cache
def runnable_targets() -> tuple[Target, ...]:
    """Return the targets that this processor can run, best first."""
    with loading:
        architecture = llvm.get_process_triple().partition("-")[0].replace("arm64", "aarch64")
        features = _host_features()
    best, *others = [
        target
        for target in TARGETS
        if target.architecture == architecture and all(map(features.get, target.features))
    ] or [Target("generic", architecture, 2, ())]
    # Beside a better one, SSE2 stands for a processor that has nothing more.
    others = [each if each.name == "sse2" else _with_extras(each, features) for each in others]
    return _with_extras(best, features), *others


def _host_features() -> dict[str, bool]:
    try:
        return dict(llvm.get_host_cpu_features())
    except RuntimeError:  # LLVM cannot tell on every system.
        return {}


def _with_extras(target: Target, features: dict[str, bool]) -> Target:
    """Return a target with what more this processor has. A virtual one may hide any of it."""
    usual = filter(features.get, _USUAL_WITH_AVX2 if target.lanes > 2 else ())
    target = target._replace(features=(*target.features, *usual))
    if features.get("vaes") and target.lanes > 2:
        return target._replace(features=(*target.features, "aes", "vaes"), aes_lanes=target.lanes)
    has_aes = features.get("aes") or features.get("crypto") or sys.platform == "darwin"  # Always.
    if has_aes and target.name != "generic":
        return target._replace(features=(*target.features, "aes"), aes_lanes=2)
    return target


def host_target() -> Target:
    """Return the best target for this processor, or the one that LIFELAB_ISA names."""
    wanted = os.environ.get("LIFELAB_ISA")
    for target in runnable_targets():
        if not wanted or target.name == wanted.lower():
            return target
    names = ", ".join(target.name for target in runnable_targets())
    raise InputError(f"LIFELAB_ISA is {wanted!r}, but this processor runs only {names}")


def prefers_two_inputs(target: Target) -> bool:
    """Tell whether `target` has three-input gates, but runs two-input operations faster here."""
    return target.ternary and _processor(target) in ("znver4", "znver5")


def starves_three_inputs(target: Target) -> bool:
    """Tell whether code for `target` will run on AMD's Zen 4, and with three-input gates.

    That core has the register ports for only about one such gate a cycle, unless each feeds
    the next. Two-input operations fit in beside them almost for nothing.
    """
    return target.ternary and _processor(target) == "znver4"


@cache
def _processor(target: Target) -> str:
    """Return LLVM's name for this processor if `target` is its best, and so is tuned to it."""
    with loading:
        return str(llvm.get_host_cpu_name()) if target == runnable_targets()[0] else ""


class Kernel:
    """A function in machine code. Its arguments and its result are all 64-bit integers.

    Calling it releases the GIL. Compiled code may call `address` while this object lives.
    """

    def __init__(self, function: ir.Function, target: Target, kept: object = None) -> None:
        self._kept = kept  # Whatever the code holds the address of.
        with off_the_clock():
            machine = _machine(target)
            self._code = llvm.create_mcjit_compiler(optimised(function.module, machine), machine)
            self._code.finalize_object()
            self.address: int = self._code.get_function_address(function.name)
        signature = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * len(function.args))
        self._call = signature(self.address)

    def __call__(self, *arguments: int) -> int:
        return self._call(*arguments)  # type: ignore[no-any-return]


def assembly(function: ir.Function, target: Target) -> str:
    """Return a function's assembly text, for any target, runnable here or not."""
    with loading:
        machine = _machine(target)
        return str(machine.emit_assembly(optimised(function.module, machine)))


def _machine(target: Target) -> llvm.TargetMachine:
    """Return a code generator. The best target is tuned to this processor and may use all of it."""
    runnable = runnable_targets()
    if target.architecture == runnable[0].architecture:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        llvm.initialize_native_asmparser()
        triple = llvm.get_process_triple()
    else:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        triple = f"{target.architecture}-unknown-linux-gnu"
    cpu, features = "", ",".join(f"+{feature}" for feature in target.features)
    if target == runnable[0] and target.architecture == "x86_64":
        cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    return llvm.Target.from_triple(triple).create_target_machine(cpu, features, opt=2, jit=True)


def optimised(module: ir.Module, machine: llvm.TargetMachine) -> llvm.ModuleRef:
    """Put variables in registers and drop unused gates. The kernels need no more than that."""
    parsed = llvm.parse_assembly(str(module))
    parsed.triple, parsed.data_layout = machine.triple, str(machine.target_data)
    parsed.verify()
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_aggressive_dce_pass()
    passes.add_simplify_cfg_pass()
    passes.add_loop_rotate_pass()
    passes.run(parsed, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return parsed
