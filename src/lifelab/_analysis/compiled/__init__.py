"""The Numba kernels that take a soup from its first generation to its census, without the GIL."""
