format: 1
versions: {warpzone: 0.1.0, torch: 2.13.0+cpu, numba: 0.68.1, numpy: 2.4.6, gymnasium: 1.4.0}
description: The quickest way to a kart driver for any track, which is PPO
notes: []
env_id: warpzone/Kart-v0
env: {track: meadow, track_scale: 1.0, generated_tracks: 1024, track_seed: 0, compound_corners: 0.7,
  laps: 1, checkpoint_seconds: 10.0, race_seconds: null, drift: true, items: true,
  observation: default, reward: default, wall_penalty: 5.0}
env_from_demos: false
num_envs: 4
seed: 0
steps: 128
minutes: null
device: cpu
checkpoint_seconds: 60.0
log_steps: 64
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
    hidden: [16]
    activation: swish
    codes: 0
    code_width: 32
    layer_norm: true
    standardise: true
  optimiser:
    kind: muon
    rate: {start: 0.004, end: 0.0, share: 1.0}
    momentum: 0.9
    decay: 0.999
    smoothing: 1.0e-08
    max_gradient_norm: 1.0
  gamma: 0.975
  batch_size: 4096
  average_steps: 0
  overlap: null
  bfloat16: null
  rollout_steps: 16
  epochs: 1
  gae_lambda: 0.92
  clip: 0.2
  clip_each_branch: false
  clip_values: false
  entropy: {start: 0.01, end: 0.003, share: 1.0}
  value_weight: 0.5
  shared_critic: true
  reward_scale: 2.0
  reward_strength: 1.0
  playing_temperature: 0.0
  bc: null
  gail: null
distil: null
stages: []
