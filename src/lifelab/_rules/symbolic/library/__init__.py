"""What Python's and NumPy's functions mean, for values that depend on the cell.

Each module registers its implementations with `calling.implements`. One returns NotImplemented for
arguments that it does not know, and the function is then really called, case by case.
"""
