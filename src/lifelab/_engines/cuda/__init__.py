"""Finite boards and stacks on an NVIDIA GPU. CuPy is imported only when one is opened."""

from lifelab._engines.cuda.arrays import evolve_on_gpu, populations_on_gpu
from lifelab._engines.cuda.engine import Cuda

__all__ = ["Cuda", "evolve_on_gpu", "populations_on_gpu"]
