"""One still picture of some cells: what is in view, its colours, and the image or drawing."""
