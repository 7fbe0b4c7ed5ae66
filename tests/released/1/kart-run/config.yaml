format: 1
versions: {warpzone: 0.1.0, torch: 2.13.0+cpu, numba: 0.68.1, numpy: 2.4.6, gymnasium: 1.4.0}
description: Cloning, then GAIL with PPO, tuned for any track
env_id: warpzone/Kart-v0
env:
  track: [meadow]
  track_scale: 1.0
  generated_tracks: 1024
  track_seed: 0
  laps: 1
  checkpoint_seconds: 10.0
  race_seconds: null
  drift: true
  items: true
  observation: default
  reward: default
  wall_penalty: 3.0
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
own_demos: {agent: kart-scripted, episodes: 1, reaction_seconds: 0.0, mistake_rate: 0.0}
ppo:
  network:
    convolutions:
    - [16, 8, 4]
    - [32, 4, 2]
    - [32, 3, 1]
    hidden: [16]
    activation: swish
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
  rollout_steps: 8
  epochs: 1
  gae_lambda: 0.92
  clip: 0.2
  clip_each_branch: false
  clip_values: false
  entropy: {start: 0.01, end: 0.0, share: 1.0}
  value_weight: 0.5
  shared_critic: true
  reward_scale: 2.0
  reward_strength: 1.0
  playing_temperature: 0.0
  bc:
    epochs: 1
    rate: 0.003
    batch_size: 512
    held_out: 0.1
    strength: {start: 0.1, end: 0.0, share: 0.15}
    critic_steps: 32
  gail:
    strength: {start: 0.1, end: 0.0, share: 0.4}
    gamma: 0.9
    reward: centred
    network:
      convolutions:
      - [16, 8, 4]
      - [32, 4, 2]
      - [32, 3, 1]
      hidden: [16]
      activation: relu
      layer_norm: false
      standardise: true
    rate: 0.001
    batch_size: 512
    updates: 2
    gradient_penalty: 1.0
