"""A report can be of many runs, and the user's code goes only to those that were made with it."""

import os
from collections.abc import Sequence

from warpzone.envs.game import Game
from warpzone.envs.player import Player
from warpzone.envs.registry import game_of
from warpzone.envs.sources import source_of
from warpzone.envs.user_code import Encoder, Env, Wrapper
from warpzone.errors import InputError
from warpzone.learners.agent_file import AgentFile
from warpzone.learners.loading import find_agent, load_agent, scripted_players
from warpzone.report.variants import Variant


class GivenCode:
    def __init__(
        self,
        variants: Sequence[Variant],
        env: Env | None,
        wrappers: Sequence[Wrapper],
        encoder: Encoder | None,
    ) -> None:
        self._env, self._wrappers, self._encoder = env, wrappers, encoder
        trials = [trial for variant in variants for trial in variant.trials]
        # What makes the environment may need keywords.
        keywords = {key: value for trial in trials for key, value in trial.env_settings.items()}
        self._source = source_of(env, keywords)
        if env and trials and self._source.env_id not in {trial.env_id for trial in trials}:
            raise InputError(f"--env gives {self._source.env_id}, which none of these runs plays")

    def game(self, env_id: str) -> Game:
        own = self._source.code.game
        return own if own and own.id == env_id else game_of(env_id)

    def load(self, name: str | os.PathLike[str]) -> Player:
        if name in scripted_players():
            return load_agent(name)
        stored = AgentFile.read(find_agent(name)[0])
        is_its_env = stored.needs.env and stored.env_id == self._source.env_id
        player = load_agent(
            name,
            env=self._env if is_its_env else None,
            wrappers=self._wrappers if stored.needs.wrappers else (),
            encoder=self._encoder if stored.needs.encoder else None,
        )
        # A user's function may choose a game's settings, but the run may have changed them.
        player.env_settings |= player.game.for_playing(stored.env_settings) if is_its_env else {}
        return player
