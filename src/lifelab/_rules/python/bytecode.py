"""Read a function's bytecode for what no call of it would be sure to show."""

import dis
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from types import CodeType, ModuleType
from typing import Any

from lifelab._rules.python.changing import Fault, fault_of, is_library, is_users, module_fault


@dataclass
class Scan:
    """What some code does, the functions inside it included."""

    globals: dict[str, None] = field(default_factory=dict)  # Those that it reads, in order.
    fault: Fault | None = None  # It takes something changing out of a library.
    sees_types: bool = (
        False  # It has `is`, other than with None, or `case True`, `case int()`, `type()`.
    )


def scan(code: CodeType, names: dict[str, Any], closure: dict[str, Any]) -> Scan:
    """Follow each chain such as np.random.rand, given the code's globals and closure."""
    found, local = Scan(), dict(closure)
    last = imported = None  # The value just loaded, as far as it is known, and the last module.
    after_none = False
    for instruction in (each for inner in codes(code) for each in dis.get_instructions(inner)):
        operation, name = instruction.opname, instruction.argval
        if operation in ("LOAD_GLOBAL", "LOAD_NAME"):
            if name in names:
                found.globals[name] = None
            last = names.get(name)
            found.sees_types |= name in ("type", "id")
        elif operation in ("LOAD_CONST", "LOAD_SMALL_INT"):
            last = name
        elif operation.startswith(("LOAD_FAST", "LOAD_DEREF")):
            last = local.get(name[-1] if isinstance(name, tuple) else name)
        elif operation in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(last, ModuleType):
            shared, last = not is_users(last), getattr(last, name, None)
            found.fault = found.fault or (fault_of(last) if shared else None)
        elif operation == "IMPORT_NAME":
            found.fault = found.fault or module_fault(name) or _import_fault(name)
            last, imported = sys.modules.get(name), name
        elif operation == "IMPORT_FROM":
            last = getattr(sys.modules.get(imported or ""), name, None)
            found.fault = found.fault or module_fault(f"{imported}.{name}") or fault_of(last)
        elif operation in ("STORE_FAST", "STORE_DEREF") and isinstance(last, ModuleType):
            local[name], last = last, None
        elif operation != "EXTENDED_ARG":
            found.sees_types |= operation == "MATCH_CLASS" or (
                operation == "IS_OP" and not after_none
            )
            last = None
        after_none = operation == "LOAD_CONST" and name is None
    return found


def codes(code: CodeType) -> Iterator[CodeType]:
    """Yield some code, and that of every function and comprehension inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes(constant)


def _import_fault(module: str) -> Fault | None:
    """A module of the user's that is imported late could be neither copied nor watched."""
    found = find_spec(module.partition(".")[0]) if module and module != "__main__" else None
    if found and (not found.has_location or is_library(found.origin or "")):
        return None
    return f"imports {module or 'a module'} as it runs", "import that at the top of the file"
