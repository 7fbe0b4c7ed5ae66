description: PPO for Mario, tuned
env_id: warpzone/Mario-v0
env:
  levels: 1-1
  actions: jumper
  observation: closeup
  size: 42
  show_actions: true
  sticky: 0.25
  noop_max: 30
  frame_skip: 6
  patience: 40
  guided: mazes
  practice: 0.7
  drills: 0.8
  reward: {clear: 3, death: -2, stall: -2}
num_envs: 128
steps: 5_000_000
validation: {every_steps: 150_000, episodes: 100, stop_at: 0.96}
ppo:
  network:
    convolutions: [[16, 3, 3], [32, 3, 2]]
    hidden: [128]
    layer_norm: true
  optimiser: {kind: muon, rate: {start: 3.0e-3, end: 3.0e-4, steps: 2_500_000}, max_gradient_norm: 1.0}
  shared_critic: true
  gamma: 0.95
  gae_lambda: 0.8
  rollout_steps: 16
  epochs: 1
  batch_size: 512
  entropy: 0.02
  reward_scale: 0.5
  average_steps: 30_000
  playing_temperature: 0.5
