"""Tell LLVM what it cannot know of the solver's branches and loops."""

from typing import TYPE_CHECKING

from numba import types
from numba.extending import intrinsic

if TYPE_CHECKING:

    def choose(condition: object, one: int, other: int) -> int: ...
    def keep_loops_rolled() -> None: ...

else:

    @intrinsic
    def choose(typing, condition, one, other):
        """Return `one if condition else other`, and ask LLVM not to make a branch of it."""

        def emit(context, builder, signature, values):
            chosen = builder.select(*values)
            chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
            return chosen

        return types.int64(types.boolean, types.int64, types.int64), emit

    @intrinsic
    def keep_loops_rolled(typing):
        """Have LLVM leave the caller's loops as they are. Short ones only lose by unrolling."""

        def emit(context, builder, signature, values):
            builder.function.attributes.add("optsize")
            return context.get_dummy_value()

        return types.none(), emit
