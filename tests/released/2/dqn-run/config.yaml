format: 1
versions: {warpzone: 0.1.0, torch: 2.13.0+cpu, numba: 0.68.1, numpy: 2.4.6, gymnasium: 1.4.0}
description: Double DQN for Mario, tuned
notes: []
env_id: CartPole-v1
env: {}
env_from_demos: false
num_envs: 4
seed: 0
steps: 200
minutes: null
device: cpu
checkpoint_seconds: 60.0
log_steps: 100
validation: null
start_from: null
demos: null
own_demos: null
dqn:
  network:
    convolutions:
    - [16, 3, 3]
    - [32, 3, 2]
    hidden: [16]
    activation: relu
    codes: 0
    code_width: 32
    layer_norm: true
    standardise: true
  optimiser:
    kind: muon
    rate: {start: 0.003, end: 0.0007, share: 1.0, steps: 2000000}
    momentum: 0.9
    decay: 0.999
    smoothing: 1.0e-08
    max_gradient_norm: null
  gamma: 0.95
  batch_size: 16
  average_steps: 30000
  overlap: null
  bfloat16: null
  double: true
  duelling: true
  n_step: 4
  priorities: {alpha: 0.5, beta: 0.4}
  replay_steps: 200
  warm_up_steps: 50
  steps_per_update: 16
  target_steps: 2000
  clip_rewards: false
  epsilon: {start: 1.0, end: 0.1, share: 1.0, steps: 50000}
  epsilon_spread: 0.02
  playing_epsilon: 0.0
distil: null
stages: []
