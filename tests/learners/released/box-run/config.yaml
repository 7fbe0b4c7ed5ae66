format: 1
versions: {warpzone: 0.1.0, torch: 2.13.0+cpu, numba: 0.68.1, numpy: 2.4.6, gymnasium: 1.4.0}
description: ''
notes: []
env_id: SampleBox-v0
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
ppo:
  network:
    convolutions:
    - [16, 8, 4]
    - [32, 4, 2]
    - [32, 3, 1]
    hidden: [4]
    activation: relu
    codes: 0
    code_width: 32
    eyes: false
    layer_norm: true
    standardise: true
  optimiser: {kind: muon, rate: 0.05, momentum: 0.9, decay: 0.999, smoothing: 1.0e-08,
    max_gradient_norm: null}
  gamma: 0.99
  batch_size: 16
  average_steps: 0
  overlap: true
  bfloat16: false
  rollout_steps: 4
  epochs: 1
  gae_lambda: 0.95
  clip: 0.2
  clip_each_branch: false
  clip_values: false
  entropy: 0.01
  value_weight: 0.5
  shared_critic: false
  reward_scale: 1.0
  reward_strength: 1.0
  playing_temperature: 1.0
  bc: null
  gail: null
  hold_eyes: false
distil: null
stages: []
