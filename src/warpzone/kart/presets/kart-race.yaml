description: A racer among other karts, by self-play from the time trial's shipped agent
env_id: warpzone/KartRace-v0
env:
  track: generated
  generated_tracks: 512
  compound_corners: 0.5
  wall_penalty: 0.1
  learners: 5
  against: [kart, kart, kart, kart-scripted]
num_envs: 1280
steps: 40_000_000
log_steps: 1_000_000
start_from: kart
self_play: {snapshots: 4}
ppo:
  network:
    hidden: [160, 160]
    activation: swish
    layer_norm: true
  optimiser: {kind: muon, rate: {start: 3.0e-3, end: 0}, max_gradient_norm: 1.0}
  shared_critic: true
  gamma: 0.985
  gae_lambda: 0.9
  rollout_steps: 32
  epochs: 1
  batch_size: 5120
  entropy: {start: 0.005, end: 0}
  reward_scale: 2.0
  playing_temperature: 0
