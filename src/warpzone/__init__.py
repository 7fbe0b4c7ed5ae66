"""Train game-playing agents in minutes on a CPU.

Importing the package registers its Gymnasium ids, and loads neither torch nor Numba.
"""

import gymnasium

gymnasium.register(
    "warpzone/Mario-v0",
    entry_point="warpzone.mario.env:MarioEnv",
    vector_entry_point="warpzone.mario.env:MarioVectorEnv",
)
gymnasium.register(
    "warpzone/Kart-v0",
    entry_point="warpzone.kart.env:KartEnv",
    vector_entry_point="warpzone.kart.env:KartVectorEnv",
)
