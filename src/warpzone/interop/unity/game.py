"""A behaviour of a Unity game, whose id is like `unity/3DBall`."""

from warpzone.envs.game import Game


class Unity(Game):
    meaningful = ("observation_shapes",)
