description: PPO for any Gymnasium --env whose observations are pictures, such as Atari's
env_id: ALE/Pong-v5
env:
  pixels: {size: 84, stack: 4}
num_envs: 16
steps: 5_000_000
ppo:
  network: {hidden: [256], layer_norm: true}
  optimiser: {rate: {start: 7.0e-4, end: 0}}
  shared_critic: false  # so that a game's large scores cannot drown the policy's gradient
  rollout_steps: 64
  epochs: 2
  batch_size: 256
  clip: 0.1
