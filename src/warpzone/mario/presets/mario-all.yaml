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
  drills: 0.9
  focus: 0.6
  route_starts: 0.4
  footholds: 0.4
  variety: 0.35
  reward: {distance: 0.03, clear: 3, death: -6, stall: -6}
num_envs: 512
steps: 308_520_000
log_steps: 500_000
start_from: stages/joined
ppo:
  network:
    eyes: true
    convolutions: [[32, 4, 2], [48, 2, 2], [48, 3, 1], [64, 1, 1]]
    hidden: [512, 256]
    layer_norm: true
  hold_eyes: true
  optimiser: {kind: muon, rate: {start: 8.0e-4, end: 0, steps: 13_482_000}, max_gradient_norm: 1.0}
  shared_critic: true
  gamma: 0.985
  gae_lambda: 0.92
  reward_scale: 0.4
  rollout_steps: 32
  epochs: 2
  batch_size: 8192
  entropy: 0.002
  average_steps: 1_000_000
  playing_temperature: 0.3

stages:
  # It learns to get through first. A teacher that feared death from the start would not set out.
  - name: bold-teacher
    share: 0.025927
    settings:
      validation: &validation {every_steps: 8_000_000, episodes: 256}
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
          hold_eyes: false
          epochs: 1
          playing_temperature: 0.5
        optimiser: {rate: 2.0e-3}
        gamma: 0.98
        gae_lambda: 0.85
        batch_size: 2048
        entropy: 0.02
        reward_scale: 0.5
        average_steps: 200_000
  - name: teacher
    share: 0.186756
    settings:
      validation: *validation
      start_from: ../bold-teacher
      env: {<<: *sketch, drills: 0.85, focus: 0.5, footholds: 0, reward: {distance: 0.05}}
      ppo:
        <<: *teacher
        optimiser: {rate: {start: 2.0e-3, end: 7.0e-4, steps: 80_000_000}}
        gae_lambda: 0.88
        batch_size: 4096
        entropy: {start: 0.03, end: 0.015, steps: 80_000_000}
        average_steps: 500_000
  - name: careful-teacher
    share: 0.329936
    settings:
      validation: *validation
      start_from: ../teacher
      env: {<<: *sketch, rough: 1, drills: 0.85, focus: 0.5, reward: {distance: 0.04}}
      ppo:
        <<: *teacher
        optimiser: {rate: {start: 2.2e-3, end: 0, steps: 120_000_000}}
        entropy: {start: 0.015, end: 0.002, steps: 120_000_000}
  - name: wary-teacher
    share: 0.140999
    settings:
      validation: *validation
      start_from: ../careful-teacher
      env: {<<: *sketch, rough: 2}
      ppo:
        <<: *teacher
        optimiser: {rate: {start: 2.5e-3, end: 0, steps: null}}
        entropy: {start: 0.006, end: 0.002}
  - name: seasoned-teacher
    share: 0.259302
    settings:
      validation: *validation
      start_from: ../wary-teacher
      env: {<<: *sketch, rough: 2}
      ppo:
        <<: *teacher
        optimiser: {rate: {start: 3.0e-3, end: 0, steps: null}}
        entropy: {start: 0.005, end: 0.002}
  - name: eyes
    share: 0.022689
    settings:
      <<: &watching {num_envs: 1024, log_steps: 100_000}
      env: {drills: 0.6, focus: 0.4}
      distil: {teacher: ../teacher}
      ppo:
        <<: &eyes {hold_eyes: false, rollout_steps: 2, epochs: 1, batch_size: 128, average_steps: 0}
        optimiser: {rate: {start: 3.0e-3, end: 1.0e-4, steps: 7_000_000}}
  - name: finer-eyes
    share: 0.006418
    settings:
      <<: *watching
      start_from: ../eyes
      env: {drills: 0.85}
      distil: {teacher: ../careful-teacher, advice_weight: 2}
      ppo: {<<: *eyes, optimiser: {rate: {start: 4.0e-4, end: 2.0e-5, steps: null}}}
  - name: joined
    share: 0.002036
    settings:
      <<: *watching
      start_from: ../finer-eyes
      distil: {teacher: ../seasoned-teacher, advice_weight: 2}
      ppo: {<<: *eyes, optimiser: {rate: {start: 2.0e-4, end: 0, steps: null}}}
