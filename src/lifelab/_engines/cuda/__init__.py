"""Finite boards and stacks on an NVIDIA GPU. CuPy is imported only when one is opened."""

from lifelab._engines.cuda.engine import Cuda

__all__ = ["Cuda"]
