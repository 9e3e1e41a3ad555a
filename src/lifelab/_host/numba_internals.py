"""All that leans on Numba's private parts. It is used only with versions that it was tried on.

Numba would optimise each helper with all its callees and make machine code of it, only to do both
again in every caller. That takes time which grows as the square of the depth of the calls. So a
helper goes only as far as LLVM IR, which the kernels that call it take in. And no references are
counted, so a kernel skips the rounds that prune the counts.

Invariant: `jit` works without this module, only more slowly. Nothing stays here without a gain that
`benchmarks/numba_internals.py` shows.
"""

import pickle
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any, ClassVar

import numba
from llvmlite import binding as llvm
from numba import types

from lifelab._host.kernel_cache import KernelFiles, announce_compile

_NEWEST_TRIED = (0, 68)
_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True}
# Numba's passes for closures, `with` blocks and array expressions, which no kernel has.
_NEEDLESS = "InlineClosureLikes", "InlineOverloads", "NopythonRewrites", "WithLifting"


def is_tried() -> bool:
    """Tell whether the rest of this module may be used with the installed Numba."""
    return bool(numba.version_info.short) and numba.version_info.short <= _NEWEST_TRIED


def kernel(
    function: Callable[..., Any],
    compiling: Callable[[], AbstractContextManager[None]],
    **options: Any,
) -> Any:
    """Return a kernel that is kept on disk, and is loaded or compiled within `compiling()`."""
    dispatcher = numba.njit(function, pipeline_class=_pipeline(helper=False), **_OPTIONS, **options)
    dispatcher._cache = _Cache(KernelFiles(function))
    compile_for = dispatcher._compile_for_args

    def compile_safely(*arguments: Any) -> Any:
        with compiling():
            return compile_for(*arguments)

    dispatcher._compile_for_args = compile_safely
    return dispatcher


def helper(function: Callable[..., Any], **options: Any) -> Any:
    """Return a function that only kernels can call."""
    options |= _OPTIONS | {"no_cpython_wrapper": True}
    dispatcher = numba.njit(function, pipeline_class=_pipeline(helper=True), **options)
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: template(tuple(map(_widened, args)), kws)
    return dispatcher


def _widened(kind: Any) -> Any:
    """Numba would compile a helper anew for each width of integer, and for each constant."""
    if isinstance(kind, types.Integer) and kind != types.uint64:
        return types.int64
    return types.boolean if isinstance(kind, types.Boolean) else kind


class _Cache:
    """Takes the place of Numba's cache. Any trouble here costs a compile and nothing else."""

    cache_path = None

    def __init__(self, files: KernelFiles) -> None:
        self._files = files

    def load_overload(self, signature: Any, context: Any) -> Any:
        from numba.core.compiler import CompileResult
        from numba.core.runtime import rtsys

        with suppress(Exception):
            code = self._files.read((signature, context.codegen().magic_tuple()))
            rtsys.initialize(context)
            return CompileResult._rebuild(context, *pickle.loads(code))
        announce_compile()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        from numba.core.serialize import dumps

        with suppress(Exception):
            if not compiled.library.has_dynamic_globals:  # Those are addresses in this process.
                variant = signature, compiled.target_context.codegen().magic_tuple()
                self._files.write(variant, dumps(compiled._reduce()))

    def flush(self) -> None:
        """Do nothing: a file never goes stale under its name."""


def _pipeline(*, helper: bool) -> type:
    from numba.core.compiler import Compiler

    class LeanCompiler(Compiler):  # type: ignore[misc]
        def compile_extra(self, function: Any) -> Any:
            # The context is this compile's own copy, from which those within it take theirs.
            context = self.state.targetctx
            library = self.state.library = context.codegen().create_library(function.__qualname__)
            _optimise_once(library)
            if helper:
                _stop_at_ir(context, library)
                self.state.typingctx = _RememberedTyping(self.state.typingctx)
            else:
                library.enable_object_caching()
            return super().compile_extra(function)

        def define_pipelines(self) -> Any:
            [manager] = super().define_pipelines()
            manager.passes = [p for p in manager.passes if p[0].__name__ not in _NEEDLESS]
            manager.finalize()
            return [manager]

    return LeanCompiler


class _RememberedTyping:
    """Numba's typing context, which otherwise tries dozens of templates at each `+` and `[]`."""

    _signatures: ClassVar[dict[Any, Any]] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords or not isinstance(function, numba.types.Function):
            return self._context.resolve_function_type(function, arguments, keywords)
        if (key := (function, *arguments)) not in self._signatures:
            self._signatures[key] = self._context.resolve_function_type(function, arguments, {})
        return self._signatures[key]


def _stop_at_ir(context: Any, library: Any) -> None:
    """Have a library linked, but neither optimised nor made executable."""
    usual = context.get_executable

    def get_executable(wanted: Any, *arguments: Any) -> Any:
        if wanted is not library:
            return usual(wanted, *arguments)
        library._ensure_finalized()
        return [].append  # Numba files the helper under this, so any new built-in will do.

    library._optimize_final_module = lambda: None
    library._finalize_final_module = lambda: setattr(library, "_finalized", True)
    context.get_executable = get_executable


def _optimise_once(library: Any) -> None:
    library._optimize_functions = partial(_tidy, library.codegen)
    library._optimize_final_module = partial(_optimise, library)


def _tidy(codegen: Any, module: Any) -> None:
    """Put a function's variables in registers, so that there is less to copy into every caller."""
    module.data_layout = codegen._data_layout
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, llvm.create_pass_builder(codegen._tm, llvm.create_pipeline_tuning_options()))


def _optimise(library: Any) -> None:
    passes, builder = library.codegen._module_pass_manager()
    passes.run(library._final_module, builder)
