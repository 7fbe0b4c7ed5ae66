description: One network for all 32 levels, from pixels, by way of a teacher that reads RAM
env_id: warpzone/Mario-v0
env:
  levels: all
  actions: explorer
  observation: tinted
  frame_stack: 2
  show_actions: true
  sticky: 0.25
  noop_max: 30
  patience: 60
  guided: true
  practice: 0.8
  drills: 0.6
  focus: 0.4
  route_starts: 0.4
  footholds: 0.4
  variety: 0.35
  reward: {distance: 0.05, clear: 3, death: -6, stall: -6}
num_envs: 1024
steps: 220_000_000
log_steps: 100_000
start_from: stages/finer-eyes
distil: {teacher: stages/wary-teacher, advice_weight: 2}
ppo:
  network:
    eyes: true
    convolutions: [[32, 4, 2], [48, 2, 2], [48, 3, 1], [64, 1, 1]]
    hidden: [512, 256]
    layer_norm: true
  optimiser: {kind: muon, rate: {start: 5.0e-5, end: 0}, max_gradient_norm: 1.0}
  shared_critic: true
  rollout_steps: 2
  epochs: 1
  batch_size: 128
  playing_temperature: 0.3

stages:
  # It learns to get through first. A teacher that feared death from the start would not set out.
  - name: bold-teacher
    share: 0.03636
    settings:
      <<: &teaching
        num_envs: 512
        log_steps: 500_000
        validation: {every_steps: 8_000_000, episodes: 256}
      env:
        <<: &sketch {observation: sketch, frame_stack: 4, show_actions: false}
        drills: 0
        focus: 0
        route_starts: 0.5
        footholds: 0
        variety: 0.25
        reward: {distance: 0.1, death: -2, stall: -2}
      ppo:
        <<: &teacher
          network: {eyes: false, standardise: false}
          rollout_steps: 32
          gamma: 0.985
          reward_scale: 0.4
          playing_temperature: 0.5
        optimiser: {rate: 2.0e-3}
        gamma: 0.98
        gae_lambda: 0.85
        batch_size: 2048
        entropy: 0.02
        reward_scale: 0.5
        average_steps: 200_000
  - name: teacher
    share: 0.2619
    settings:
      <<: *teaching
      start_from: ../bold-teacher
      env: {<<: *sketch, drills: 0.85, focus: 0.5, footholds: 0}
      ppo:
        <<: *teacher
        optimiser: {rate: {start: 2.0e-3, end: 7.0e-4, steps: 80_000_000}}
        gae_lambda: 0.88
        batch_size: 4096
        entropy: {start: 0.03, end: 0.015, steps: 80_000_000}
        average_steps: 500_000
  - name: careful-teacher
    share: 0.46269
    settings:
      <<: *teaching
      start_from: ../teacher
      env: {<<: *sketch, rough: 1, drills: 0.85, focus: 0.5, reward: {distance: 0.04}}
      ppo: &careful
        <<: *teacher
        optimiser: {rate: {start: 2.2e-3, end: 0, steps: 120_000_000}}
        gae_lambda: 0.92
        batch_size: 8192
        entropy: {start: 0.015, end: 0.002, steps: 120_000_000}
        average_steps: 1_000_000
  - name: wary-teacher
    share: 0.197732
    settings:
      <<: *teaching
      start_from: ../careful-teacher
      env: {<<: *sketch, rough: 2, drills: 0.9, focus: 0.6, reward: {distance: 0.03}}
      ppo:
        <<: *careful
        optimiser: {rate: {start: 2.5e-3, end: 0}}
        entropy: {start: 0.006, end: 0.002}
  - name: eyes
    share: 0.031818
    settings:
      distil: {teacher: ../teacher}
      ppo: {optimiser: {rate: {start: 3.0e-3, end: 1.0e-4, steps: 7_000_000}}}
  - name: finer-eyes
    share: 0.009
    settings:
      start_from: ../eyes
      env: {drills: 0.85, focus: 0.6}
      distil: {teacher: ../careful-teacher, advice_weight: 2}
      ppo: {optimiser: {rate: {start: 4.0e-4, end: 2.0e-5}}}
