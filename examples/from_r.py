"""The examples of R's mmand package, with each R line above its Python."""

import numpy as np

from lifelab import game_of_life, gosper_glider_gun, morph

# gameOfLife(init=gosperGliderGun(), size=c(40,40), steps=50, viz=TRUE, tick=0.05)
board = game_of_life(init=gosper_glider_gun(), size=(40, 40), steps=50, viz=True, tick=0.05)

# lonely <- morph(board, 1, operator="0", value=1, nNeighbours=0:1)
lonely = morph(board, 1, operator="0", value=1, n_neighbours=[0, 1])
# crowded <- morph(board, 1, operator="0", value=1, nNeighbours=4:8)
crowded = morph(board, 1, operator="0", value=1, n_neighbours=range(4, 9))
# born <- morph(board, 1, operator="1", value=0, nNeighbours=3)
born = morph(board, 1, operator="1", value=0, n_neighbours=3)

print("In the next step:")
print(np.sum(lonely < board), "cells die of loneliness")
print(np.sum(crowded < board), "cells die of crowding")
print(np.sum(born > board), "cells are born")
