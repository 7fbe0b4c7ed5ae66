description: Double DQN for Mario, tuned
env_id: warpzone/Mario-v0
env:
  levels: 1-1
  actions: runner
  size: 42
  show_actions: true
  sticky: 0.25
  noop_max: 30
  frame_skip: 6
  patience: 25
  guided: mazes
  practice: 0.7
  drills: 0.9
num_envs: 192  # one update for each step of them all
steps: 3_000_000
validation: {every_steps: 100_000, episodes: 100, stop_at: 0.96}
dqn:
  network:
    convolutions: [[16, 3, 3], [32, 3, 2]]
    hidden: [128]
    layer_norm: true
  optimiser: {kind: muon, rate: {start: 3.0e-3, end: 7.0e-4, steps: 2_000_000}}
  gamma: 0.95
  duelling: true
  n_step: 4
  priorities: {alpha: 0.5, beta: 0.4}
  replay_steps: 50_000
  warm_up_steps: 5_000
  batch_size: 256
  steps_per_update: 192
  target_steps: 2_000
  epsilon: {start: 1.0, end: 0.1, steps: 50_000}
  epsilon_spread: 0.02
  average_steps: 30_000
  overlap: true
