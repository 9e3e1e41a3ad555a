"""Ways to see a pattern. All of them draw the pixels that `lifelab._cells.window` gives."""
