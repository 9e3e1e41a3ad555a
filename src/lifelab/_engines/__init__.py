"""Engines choose which cells to hand to a rule's kernels. None knows anything of any one rule."""
