description: The quickest way to a kart driver for any track, which is PPO
env_id: warpzone/Kart-v0
env:
  track: generated
  generated_tracks: 1024
  compound_corners: 0.7
  wall_penalty: 5.0
num_envs: 1024
minutes: 2
log_steps: 500_000
ppo:
  network:
    hidden: [128, 128]
    activation: swish
    layer_norm: true
  optimiser: {kind: muon, rate: {start: 4.0e-3, end: 0}, max_gradient_norm: 1.0}
  shared_critic: true
  gamma: 0.975
  gae_lambda: 0.92
  rollout_steps: 32
  epochs: 1
  batch_size: 4096
  entropy: {start: 0.01, end: 0.003}
  reward_scale: 2.0
  playing_temperature: 0
