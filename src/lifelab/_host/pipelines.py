"""Shorten Numba's pipeline, so that LLVM optimises each piece of a kernel once.

Numba would optimise each helper with all its callees and make machine code of it, only to do both
again in every caller. That takes time which grows as the square of the depth of the calls. So a
helper goes only as far as LLVM IR, which the kernels that call it take in. And a kernel skips the
rounds that prune reference counts, since it has none.

This leans on Numba's private parts, so it is used only with versions that it has been tried on.
"""

# ruff: noqa: SLF001

from functools import partial
from typing import Any, ClassVar

import numba
from llvmlite import binding as llvm

_NEWEST_TRIED = (0, 68)
# Numba's passes for closures, `with` blocks and array expressions, which no kernel has.
_NEEDLESS = "InlineClosureLikes", "InlineOverloads", "NopythonRewrites", "WithLifting"


def pipeline_options(*, helper: bool) -> dict[str, Any]:
    """Return the options of `njit` that choose the pipeline for a kernel or a helper."""
    if not numba.version_info.short or numba.version_info.short > _NEWEST_TRIED:
        return {}
    from numba.core.compiler import Compiler

    class LeanCompiler(Compiler):  # type: ignore[misc]
        def compile_extra(self, function: Any) -> Any:
            # The context is this compile's own copy, from which those within it take theirs.
            context = self.state.targetctx
            library = self.state.library = context.codegen().create_library(function.__qualname__)
            if llvm.llvm_version_info >= (16,):  # Before that, passes are managed otherwise.
                library._optimize_functions = partial(_tidy, library.codegen)
                library._optimize_final_module = partial(_optimise, library)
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

    return {"pipeline_class": LeanCompiler}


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
