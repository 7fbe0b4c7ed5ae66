description: Double DQN for any Gymnasium --env whose observations are numbers
env_id: CartPole-v1
num_envs: 16
steps: 100_000
dqn:
  network: {hidden: [64, 128], layer_norm: true}
  optimiser: {rate: {start: 1.0e-2, end: 0}}  # high, so that values can grow to 100 in time
  gamma: 0.99
  duelling: true
  n_step: 20
  replay_steps: 100_000
  warm_up_steps: 1_000
  batch_size: 64
  steps_per_update: 16
  target_steps: 250
  epsilon: {start: 1.0, end: 0.15, share: 0.15}  # so that it goes on meeting trouble
  average_steps: 2_000
