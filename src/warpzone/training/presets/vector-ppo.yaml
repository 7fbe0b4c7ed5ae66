description: PPO for any Gymnasium --env whose observations are numbers
env_id: CartPole-v1
num_envs: 16
steps: 200_000
ppo:
  network: {hidden: [64, 64], layer_norm: true}
  optimiser: {rate: {start: 2.0e-3, end: 0}}
  gamma: 0.98
  gae_lambda: 0.9
  rollout_steps: 64
  epochs: 6
  batch_size: 256
  entropy: {start: 0.003, end: 0}
  reward_scale: 0.1
  playing_temperature: 0
