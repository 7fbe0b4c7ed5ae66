description: >-
  The choices of Sean Klein's "Deep Q-Learning to Play Mario" (Double DQN, uniform replay and gamma
  0.9), changed one at a time. The rest is a quick preset on 1-1, for far fewer than its 5M steps.
recipe: mario-ddqn
seeds: 3
steps: 600_000
set:
  double: true
  priorities: null
  gamma: 0.9
  validation: {every_steps: 50_000, episodes: 32, stop_at: null}
  # Like the paper's agent, it sees the whole screen. The rest suits a short run.
  observation: grey
  actions: runner
  patience: 25
  reward: clear
  num_envs: 192
  steps_per_update: 192
  batch_size: 256
  hidden: [128]
  optimiser.rate: {start: 3.0e-3, end: 7.0e-4, steps: 2_000_000}
  n_step: 4
  replay_steps: 50_000
  target_steps: 2_000
  epsilon_spread: 0.02
  average_steps: 30_000
variants:
  Double DQN: {}
  Plain DQN: {double: false}
  Prioritised replay: {priorities: {alpha: 0.5, beta: 0.4}}
  Gamma 0.97: {gamma: 0.97}
  Gamma 0.99: {gamma: 0.99}
