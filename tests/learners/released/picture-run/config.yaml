format: 1
versions: {warpzone: 0.1.0, torch: 2.13.0+cpu, numba: 0.68.1, numpy: 2.4.6, gymnasium: 1.4.0}
description: ''
notes: []
env_id: SamplePicture-v0
env: {}
env_from_demos: false
num_envs: 4
seed: 0
steps: 64
minutes: null
device: cpu
checkpoint_seconds: 60.0
log_steps: 10000
validation: null
start_from: null
demos: null
own_demos: null
dqn:
  network:
    convolutions:
    - [2, 4, 4]
    hidden: [4]
    activation: relu
    codes: 0
    code_width: 32
    eyes: false
    layer_norm: false
    standardise: true
  optimiser: {kind: adam, rate: 0.01, momentum: 0.9, decay: 0.999, smoothing: 1.0e-08,
    max_gradient_norm: null}
  gamma: 0.99
  batch_size: 2
  average_steps: 0
  overlap: true
  bfloat16: null
  double: true
  duelling: true
  n_step: 1
  priorities: null
  replay_steps: 16
  warm_up_steps: 8
  steps_per_update: 4
  target_steps: 10000
  clip_rewards: false
  epsilon: {start: 1.0, end: 0.05, share: 0.1}
  epsilon_spread: 1.0
  playing_epsilon: 0.0
distil: null
stages: []
