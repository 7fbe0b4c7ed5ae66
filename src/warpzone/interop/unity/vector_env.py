"""The agents of a Unity behaviour as a vector environment, as `envs/uneven.py` describes."""

import heapq
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from warpzone.common.spaces import leaf_values, leaves, mapped, take
from warpzone.envs.batched import MAX_ENVS
from warpzone.envs.uneven import NEEDS_ACTION
from warpzone.errors import InputError
from warpzone.interop.unity.connection import Connection
from warpzone.interop.unity.curriculum import Curriculum
from warpzone.interop.unity.launcher import Launcher
from warpzone.interop.unity.messages import Message
from warpzone.interop.unity.sensors import Actuators
from warpzone.interop.unity.settings import UnitySettings
from warpzone.interop.unity.side_channels import Statistics, engine_frames, parameter_frame


class _Records(NamedTuple):
    """Some of one team's in one message, which are all endings or all decisions."""

    slots: list[int]
    obs: Any
    rewards: np.ndarray
    extra: np.ndarray
    """Whether each ending is a timeout, or each decision's mask."""


class _Player:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.slots: dict[int, int] = {}
        """By its id, the slot of each agent that is in an episode."""
        self.waiting: list[tuple[str, list[int]]] = []
        """For each team, the slots that must be answered, in order, as actions carry no ids."""


class UnityVectorEnv(VectorEnv[Any, Any, Any]):
    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}  # noqa: RUF012

    def __init__(self, launcher: Launcher, settings: UnitySettings) -> None:
        self._launcher, self._settings = launcher, settings
        self._players: list[_Player] = []
        self.behaviour = launcher.behaviour(settings)
        self.single_observation_space = self.behaviour.sensors.space
        self.single_action_space = self.behaviour.actuators.space
        self.num_envs = self.behaviour.agents
        self.curriculum, self._statistics = Curriculum(settings.parameters), Statistics()
        self._moved: list[str] = []
        self._token = object()

    @property
    def observation_space(self) -> gym.Space:  # type: ignore[override]
        return batch_space(self.single_observation_space, self.num_envs)

    @property
    def action_space(self) -> gym.Space:  # type: ignore[override]
        return batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """A build takes its seed as it starts, so one that is given a seed is started again."""
        super().reset(seed=seed)
        connections = [player.connection for player in self._players]
        if seed is not None or not self._is_connected:
            self.close_extras()
            seeds = self.np_random.integers(2**31, size=self._settings.players).tolist()
            connections = self._launcher.connect(self._settings, seeds)
        self._players, self.closed = list(map(_Player, connections)), False
        self._free = list(range(self.num_envs))
        self._returns, self._lengths = np.zeros((2, self.num_envs))
        self._moved, self.curriculum.must_reset = [], False
        for connection in connections:
            frames = self._parameter_frames(list(self._settings.parameters))
            connection.send_reset(engine_frames(self._settings) + frames, self._token)
        obs, *_, info = self._gather()
        return obs, info

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if not self._is_playing:
            raise gym.error.ResetNeeded("call reset() before step()")
        answers = [self._answer(player, actions) for player in self._players]
        self._moved = []
        for player, answer in zip(self._players, answers, strict=True):
            player.connection.send(answer)
        return self._gather()

    def close_extras(self, **keywords: Any) -> None:
        players, self._players = self._players, []
        self._launcher.release([player.connection for player in players])

    def review(self, progress: float) -> bool:
        self.curriculum.progress = progress
        self._moved += self.curriculum.advance([])
        return self.curriculum.must_reset or not self._is_playing

    def take_statistics(self) -> dict[str, float]:
        own = {f"game/{name}": value for name, value in self._statistics.take().items()}
        return own | {f"lesson/{name}": number for name, number in self.curriculum.numbers.items()}

    def state(self) -> dict[str, Any]:
        return self.curriculum.state()

    def restore(self, state: dict[str, Any]) -> None:
        self.curriculum.restore(state)

    @property
    def _is_connected(self) -> bool:
        return bool(self._players) and all(player.connection.is_open for player in self._players)

    @property
    def _is_playing(self) -> bool:
        """Another environment may have taken the Editor."""
        return self._is_connected and all(
            player.connection.user is self._token and player.connection.is_waiting
            for player in self._players
        )

    def _parameter_frames(self, names: list[str]) -> bytes:
        values = self.curriculum.values() if names else {}
        return b"".join(
            parameter_frame(name, values[name], int(self.np_random.integers(2**31)))
            for name in names
        )

    def _answer(self, player: _Player, actions: Any) -> Any:
        answer = Message()
        answer.input.step.side_channels = self._parameter_frames(self._moved)
        for name, slots in player.waiting:
            own = take(actions, slots)
            _check_actions(self.single_action_space, own, len(slots))
            messages = answer.input.step.behaviours.add(name=name).actions.values
            self.behaviour.actuators.write(own, messages)
        return answer

    def _gather(self) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        endings: list[_Records] = []
        decisions: list[_Records] = []
        for player in self._players:
            self._hear(player, endings, decisions)

        size, branches = self.num_envs, self.behaviour.actuators.branches
        rewards = np.zeros(size)
        terminated, truncated, needs_action = np.zeros((3, size), bool)
        masks = np.ones((size, sum(branches)), bool)
        obs = mapped(lambda one: np.zeros((size, *one.shape[1:]), one.dtype), decisions[0].obs)
        for own in decisions:
            mapped(lambda whole, part, rows=own.slots: whole.__setitem__(rows, part), obs, own.obs)
            rewards[own.slots], masks[own.slots] = own.rewards, own.extra
            needs_action[own.slots] = True
        info: dict[str, Any] = {NEEDS_ACTION: needs_action}
        if branches:
            info["action_mask"] = masks
        final_obs = np.full(size, None)
        for own in endings:
            rewards[own.slots] = own.rewards
            terminated[own.slots], truncated[own.slots] = ~own.extra, own.extra
            for row, slot in enumerate(own.slots):
                final_obs[slot] = take(own.obs, row)

        if new_slots := size - len(self._returns):
            self._returns = np.pad(self._returns, (0, new_slots))
            self._lengths = np.pad(self._lengths, (0, new_slots))
        if limit := self._settings.max_episode_steps:
            is_long = needs_action & ~(terminated | truncated) & (self._lengths >= limit)
            for slot in np.flatnonzero(is_long).tolist():
                truncated[slot], final_obs[slot] = True, take(obs, slot)
        self._returns += rewards
        if (ended := terminated | truncated).any():
            info |= {"final_obs": final_obs, "final_info": {}}
            info |= {"_final_obs": ended, "_final_info": ended.copy()}
            self._moved += self.curriculum.advance(self._returns[ended].tolist())
            self._returns[ended] = self._lengths[ended] = 0
        self._lengths += needs_action
        return obs, rewards, terminated, truncated, info

    def _hear(self, player: _Player, endings: list[_Records], decisions: list[_Records]) -> None:
        """An agent that ends and decides in one message has begun a new episode."""
        connection, behaviour = player.connection, self.behaviour
        groups = connection.receive_agents(behaviour.name, self._statistics)
        player.waiting = []
        with connection.reading():
            for _, infos in groups:
                # An episode can end before its first decision, and then there is nothing to learn.
                pairs = [(one, player.slots.pop(one.id, None)) for one in infos if one.done]
                if ended := [one for one, slot in pairs if slot is not None]:
                    slots = [slot for _, slot in pairs if slot is not None]
                    timeouts = np.array([one.timed_out for one in ended])
                    obs = behaviour.sensors.observations(ended)
                    endings.append(_Records(slots, obs, _rewards(ended), timeouts))
                    for slot in slots:
                        heapq.heappush(self._free, slot)
            for name, infos in groups:
                if Actuators.of(connection.brains[name]) != behaviour.actuators:
                    raise ValueError(f"the actions of {name!r:.60} have changed")
                deciding = [one for one in infos if not one.done]
                # What came before an episode's first decision is owed to none.
                rewards = _rewards(deciding) * [one.id in player.slots for one in deciding]
                slots = [self._slot(player, one.id) for one in deciding]
                obs = behaviour.sensors.observations(deciding)
                decisions.append(_Records(slots, obs, rewards, behaviour.actuators.masks(deciding)))
                if slots:
                    player.waiting.append((name, slots))
            waiting = [slot for _, slots in player.waiting for slot in slots]
            if len(set(waiting)) < len(waiting):
                raise ValueError("it has two agents with one id")

    def _slot(self, player: _Player, agent: int) -> int:
        if agent not in player.slots:
            if not self._free:
                if self.num_envs >= MAX_ENVS:
                    raise ValueError(f"it has more than {MAX_ENVS:,} agents that have not ended")
                self._free.append(self.num_envs)
                self.num_envs += 1
            player.slots[agent] = heapq.heappop(self._free)
        return player.slots[agent]


def _rewards(infos: list[Any]) -> np.ndarray:
    """With their group's, as ML-Agents' PPO has it."""
    rewards = np.array([info.reward + info.group_reward for info in infos])
    if not np.isfinite(rewards).all():
        raise ValueError("it has a reward that is not finite")
    return rewards


def _check_actions(space: gym.Space, actions: Any, count: int) -> None:
    """Continuous ones may lie outside their bounds, since they are clipped."""
    for leaf, values in zip(leaves(space), leaf_values(space, actions), strict=True):
        fits = values.shape == (count, *leaf.shape)
        if fits and isinstance(leaf, gym.spaces.MultiDiscrete):
            fits = values.dtype.kind in "iu" and ((values >= 0) & (values < leaf.nvec)).all()
        if not fits or np.isnan(values).any():
            raise InputError(f"the action {values[0]} or one beside it does not fit {leaf}")
