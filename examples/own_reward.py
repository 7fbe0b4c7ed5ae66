"""Your own reward, beside GAIL on demonstrations that you already have.

warpzone demos make kart-scripted --out demos/kart
python examples/own_reward.py demos/kart [STEPS]
"""

import sys

import warpzone


def never_backwards(reward, info):
    """Each argument holds a value for every kart, so this costs almost nothing."""
    return reward - 0.5 * info["wrong_way"]


if __name__ == "__main__":
    steps = int(sys.argv[2]) if sys.argv[2:] else 5_000_000
    run = warpzone.train(
        "kart-imitation", demos=sys.argv[1], reward=never_backwards, track="meadow", steps=steps
    )
    # Results are in the game's own terms, so the reward is not needed again.
    print(f"on pace: {warpzone.evaluate(run)['tracks']['meadow']['on_pace_rate']}")
