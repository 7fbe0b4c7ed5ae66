from pydantic import Field

from warpzone.learners.settings import Ramp, Schedule, constant
from warpzone.settings import Settings


class DistilSettings(Settings):
    teacher: str
    """A PPO agent with a shared critic and the same actions."""
    temperature: float = Field(default=1.0, gt=0)
    """Below 1, the teacher's advice favours its likeliest actions."""
    teacher_share: Schedule = Ramp(start=1.0, end=0.0, share=0.2)
    """The share of the environments in which the teacher plays, and not the pupil."""
    hints: Schedule = constant(1.0)
    """The weight of guessing the teacher's last hidden layer."""
