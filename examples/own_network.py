"""Your own network: any torch module from a batch of observations to features.

python examples/own_network.py [STEPS]
"""

import sys

from torch import nn

import warpzone


class Residual(nn.Module):
    def __init__(self, space, width=64):
        super().__init__()
        self.first = nn.Linear(space.shape[0], width)
        self.block = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.GELU())

    def forward(self, obs):
        features = self.first(obs)
        return features + self.block(features)


if __name__ == "__main__":
    steps = int(sys.argv[1]) if sys.argv[1:] else 50_000
    run = warpzone.train("vector-ppo", env="CartPole-v1", encoder=Residual, steps=steps)
    # An agent's file holds weights and no code, so the module is given again.
    agent = warpzone.load(run, encoder=Residual)
    print(f"reward: {warpzone.evaluate(agent, episodes=10)['reward']}")
