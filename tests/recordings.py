"""Making demonstrations for a test."""

from warpzone.evaluation.demonstrate import demonstrate, load_demonstrator

MARIO, KART = "warpzone/Mario-v0", "warpzone/Kart-v0"


def make_demonstrations(agent, out, episodes, seed=0, env_settings=None, env_id=None, **flaws):
    player = load_demonstrator(agent, env_id or (KART if agent == "random" else None), **flaws)
    return demonstrate(player, out, episodes, seed, env_settings)
