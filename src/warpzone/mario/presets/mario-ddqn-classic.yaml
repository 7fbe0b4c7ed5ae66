description: Double DQN as in Sean Klein's "Deep Q-Learning to Play Mario"
env_id: warpzone/Mario-v0
env:
  levels: 1-1
  actions: paper
  reward: paper
num_envs: 4
steps: 5_000_000
log_steps: 10_000
validation: {every_steps: 50_000, steps: 10_000}
dqn:
  network:
    convolutions: [[32, 8, 4], [64, 4, 2], [128, 3, 1]]
    hidden: [512]
    standardise: false
  optimiser: {kind: rmsprop, rate: 1.0e-4, decay: 0.95, smoothing: 1.0e-5}
  gamma: 0.9
  batch_size: 32
  replay_steps: 1_000_000
  warm_up_steps: 10_000
  steps_per_update: 4
  target_steps: 10_000
  clip_rewards: true
  epsilon: {start: 1.0, end: 0.01}
  playing_epsilon: 0.01
