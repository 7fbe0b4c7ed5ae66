"""Which of a learner's settings have no effect beside the others."""

from gymnasium import Space
from gymnasium.spaces import Box

from warpzone.common.spaces import choice_sizes, is_picture, leaves
from warpzone.learners.settings import DistilSettings, LearnerSettings
from warpzone.settings import reasons

_OF_REWARDS = "gamma gae_lambda clip clip_each_branch clip_values entropy reward_strength overlap"
_OF_PLAY = (
    f"{_OF_REWARDS} optimiser batch_size rollout_steps epochs value_weight reward_scale gail "
    "average_steps entropy_reduction bc.strength bc.critic_steps"
)
_OF_PICTURES = "network.convolutions network.picture_activation network.picture_features"


def unused_of_learner(
    settings: LearnerSettings, distil: DistilSettings | None, only_clones: bool
) -> dict[str, str]:
    """By dotted name, the reason."""
    bc, gail = getattr(settings, "bc", None), getattr(settings, "gail", None)
    return reasons(
        (only_clones, _OF_PLAY, "with 0 steps nothing is played, and only bc's settings count"),
        (bool(distil), _OF_REWARDS, "with distil, nothing is learned from rewards"),
        (settings.optimiser.kind == "rmsprop", "optimiser.momentum", "RMSprop has none"),
        (not settings.network.codes, "network.code_width", "codes is 0"),
        (bool(gail and not gail.network.codes), "gail.network.code_width", "codes is 0"),
        (
            bool(bc and not bc.epochs and bc.strength.start == bc.strength.end == 0),
            "bc.rate bc.batch_size bc.held_out",
            "bc has no epochs and no strength",
        ),
    )


def unused_of_distil(settings: LearnerSettings) -> dict[str, str]:
    return reasons(
        (settings.network.eyes, "teacher_share", "with eyes, the teacher always plays"),
        (not settings.network.eyes, "advice_weight", "it is for a network with eyes"),
    )


def unused_in_spaces(observations: Space, actions: Space, has_encoder: bool) -> dict[str, str]:
    has_pictures = any(map(is_picture, leaves(observations)))
    is_continuous = any(isinstance(leaf, Box) for leaf in leaves(actions))
    is_one_choice = not is_continuous and len(choice_sizes(actions)) == 1
    return reasons(
        (has_encoder, f"{_OF_PICTURES} network.standardise", "the encoder is your own"),
        (not has_pictures, _OF_PICTURES, "the observations have no picture"),
        (not has_pictures, _OF_PICTURES.replace("network", "gail.network"), "there is no picture"),
        (not is_continuous, "initial_std entropy_reduction", "no action is continuous"),
        (is_one_choice, "clip_each_branch", "an action has only one branch"),
    )
