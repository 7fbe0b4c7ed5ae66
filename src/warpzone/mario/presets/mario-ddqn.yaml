description: Double DQN for Mario, tuned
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
  drills: 0.9
  reward: {clear: 3, death: -2, stall: -2}
num_envs: 384  # one update for each step of them all
steps: 5_000_000
validation: {every_steps: 150_000, episodes: 100, stop_at: 0.96}
dqn:
  network:
    convolutions: [[16, 3, 3], [32, 3, 2]]
    hidden: [256]
    layer_norm: true
  optimiser: {kind: muon, rate: {start: 4.0e-3, end: 2.0e-4, steps: 3_000_000}}
  gamma: 0.92
  duelling: true
  n_step: 6
  priorities: {alpha: 0.5, beta: 0.4}
  replay_steps: 200_000
  warm_up_steps: 5_000
  batch_size: 512
  steps_per_update: 384
  target_steps: 3_840
  epsilon: {start: 1.0, end: 0.1, steps: 50_000}
  epsilon_spread: 0.01
  average_steps: 200_000
  overlap: true
