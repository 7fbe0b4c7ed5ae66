description: One network for all 32 levels, from pixels, by way of a teacher that reads RAM
env_id: warpzone/Mario-v0
env:
  levels: all
  actions: explorer
  size: 42
  show_actions: true
  sticky: 0.25
  noop_max: 30
  patience: 60
  guided: true
  practice: 0.8
  drills: 0.8
  route_starts: 0.4
  variety: 0.35
  reward: {distance: 0.06, clear: 3, death: -6, stall: -6}
num_envs: 512
steps: 70_000_000
log_steps: 500_000
validation: {every_steps: 4_000_000, episodes: 256}
start_from: stages/pupil
ppo:
  network:
    convolutions: [[32, 3, 3], [64, 3, 2]]
    hidden: [256, 256]
    layer_norm: true
  optimiser: {kind: muon, rate: {start: 2.0e-4, end: 0}, max_gradient_norm: 1.0}
  shared_critic: true
  gamma: 0.985
  gae_lambda: 0.88
  rollout_steps: 32
  epochs: 1
  batch_size: 2048
  entropy: 0.005
  reward_scale: 0.4
  average_steps: 200_000
  playing_temperature: 0.5

stages:
  # It learns to get through first. A teacher that feared death from the start would not set out.
  - name: bold-teacher
    share: 0.1143
    settings:
      env:
        observation: surroundings
        show_actions: false
        drills: 0
        route_starts: 0.5
        variety: 0.25
        reward: {distance: 0.1, death: -2, stall: -2}
      validation: {every_steps: 2_000_000}
      ppo:
        network: &teacher {codes: 8192, code_width: 16}
        optimiser: {rate: 2.0e-3}
        gamma: 0.98
        gae_lambda: 0.85
        entropy: 0.02
        reward_scale: 0.5
  - name: teacher
    share: 0.7143
    settings:
      start_from: ../bold-teacher
      env: {observation: surroundings, show_actions: false}
      ppo:
        network: *teacher
        optimiser: {rate: {start: 1.5e-3, end: 5.0e-5}}
        batch_size: 4096
        entropy: {start: 0.02, end: 0.008}
  - name: pupil
    share: 0.15
    settings:
      distil: {teacher: ../teacher, temperature: 0.7, teacher_share: {start: 1, end: 0.3, share: 0.5}}
      validation: {every_steps: 2_000_000}
      ppo:
        optimiser: {rate: {start: 3.5e-3, end: 0}}
        rollout_steps: 8
        batch_size: 1024
        value_weight: 0.1
