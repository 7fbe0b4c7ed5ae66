description: Double DQN for any Gymnasium --env whose observations are pictures, such as Atari's
env_id: ALE/Pong-v5
env:
  pixels: {size: 84, stack: 4}
num_envs: 16
steps: 5_000_000
dqn:
  network: {hidden: [256], layer_norm: true}
  optimiser: {rate: 2.5e-4, smoothing: 1.0e-4, max_gradient_norm: 10.0}
  duelling: true
  n_step: 3
  clip_rewards: true
  replay_steps: 200_000
  warm_up_steps: 10_000
  batch_size: 64
  steps_per_update: 16
  target_steps: 8_000
  epsilon: {start: 1.0, end: 0.02, share: 0.1}
  playing_epsilon: 0.01
