"""The small games. In each, a policy that ignores what it sees does badly."""

import numpy as np

from tests.unity.stand_in.scene import Agent, Behaviour, Scene


class Walker(Agent):
    """Walks to a goal on a grid. Steps off the edge are masked, and one would crash the game."""

    behaviour = Behaviour("Grid?team=0", branches=(3, 3))
    max_decisions, lives = 12, 5

    def begin(self):
        self.last = round(self.scene.parameter("size", 6)) - 1
        self.place, self.goal = (
            list(divmod(cell, self.last + 1))
            for cell in self.rng.sample(range((self.last + 1) ** 2), 2)
        )

    def sense(self):
        return [np.array(cell) * (2 / self.last) - 1 for cell in (self.place, self.goal)]

    def forbidden(self):
        return tuple(flag for at in self.place for flag in (False, at == 0, at == self.last))

    def tick(self):
        self.reward -= 0.05 / self.period

    def act(self, action):
        for axis, choice in enumerate(action.discrete):
            self.place[axis] += (0, -1, 1)[choice]
            assert 0 <= self.place[axis] <= self.last, "a forbidden action was sent"
        if self.place == self.goal:
            self.reward += 1
            self.scene.statistics += [("Grid/Size", self.last + 1, 1), ("Grid/Arrivals", 1, 2)]
            self.end()


class Spotter(Agent):
    """Names the quarter of its picture that holds the green square, and not the red one."""

    behaviour = Behaviour("Camera?team=0", branches=(4,))
    max_decisions = 5

    def begin(self):
        self.picture = np.zeros((3, 20, 20), np.uint8)
        other, self.quarter = self.rng.sample(range(4), 2)
        for channel, quarter in enumerate((other, self.quarter)):
            top, left = (10 * half + self.rng.randrange(6) for half in divmod(quarter, 2))
            self.picture[channel, top : top + 5, left : left + 5] = 255

    def sense(self):
        return [self.picture]

    def act(self, action):
        self.reward += (action.discrete == [self.quarter]) / self.max_decisions
        self.begin()


class Puck(Agent):
    """Slides towards a target, and is paid for staying near it."""

    behaviour = Behaviour("Slide?team=0", continuous=2)

    def begin(self):
        self.place, self.target = (
            complex(self.rng.uniform(-1, 1), self.rng.uniform(-1, 1)) for _ in range(2)
        )

    def sense(self):
        return [np.array([self.place, self.target]).view(float)]

    def act(self, action):
        self.place += 0.3 * complex(*action.continuous or (0, 0))
        self.reward += (1 - abs(self.place - self.target)) / self.max_decisions


class Everything(Walker):
    """Each kind of sensor, and both kinds of action."""

    behaviour = Behaviour("Everything?team=0", continuous=2, branches=(3, 3))
    max_decisions = 3

    def sense(self):
        noise = np.random.default_rng(self.rng.getrandbits(32))
        rough = noise.integers(256, size=(6, 3, 4), dtype=np.uint8).repeat(7, 1).repeat(5, 2)
        return [rough[:3], rough[3:4] / 255, *super().sense(), rough[1:]]


class Stayer(Walker):
    lives = None


GAMES = {
    "grid": lambda count, seed: Scene([Walker], count or 32, seed, periods=(1, 2, 3)),
    "camera": lambda count, seed: Scene([Spotter], count or 16, seed),
    "slide": lambda count, seed: Scene([Puck], count or 32, seed),
    "everything": lambda count, seed: Scene([Everything], count or 3, seed, periods=(1, 2)),
    "two": lambda count, seed: Scene([Walker, Puck], count or 8, seed, periods=(1, 2, 3)),
    "solo": lambda count, seed: Scene([Stayer], 1, seed, periods=(3,)),
}
