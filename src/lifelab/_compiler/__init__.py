"""Turn a rule into a circuit, and the circuit into machine code for this processor.

`gates`, `synthesis` and `circuit` know nothing of LLVM. `language` and `targets` know nothing of
Life. Each remaining module joins the two to write the kernel of one engine.
"""
