"""Turn a rule into a circuit, and the circuit into machine code for this processor.

`gates`, `synthesis`, `logic` and `circuit` know nothing of LLVM. `language`,
`targets` and `ptx` know nothing of Life. The remaining modules join the two, to write the engines'
kernels.
"""
