description: Table 3 of Ryo Ikarashi's "Creating AI for Mario Kart With Imitation Learning and Reinforcement Learning"
env_id: warpzone/Kart-v0
env:
  track: meadow
  observation: paper
  reward: paper
num_envs: 160  # times the time horizon of 64 is the buffer size of 10,240
steps: 1_000_000
log_steps: 50_000
own_demos: {agent: kart-scripted, episodes: 20, reaction_seconds: 0.1, mistake_rate: 0.05}
ppo:
  network: {hidden: [128, 128], activation: swish, standardise: false}
  optimiser: {rate: {start: 3.0e-4, end: 1.0e-10}}
  gamma: 0.99
  gae_lambda: 0.95
  rollout_steps: 64
  epochs: 3
  batch_size: 512
  clip: {start: 0.2, end: 0.1}
  clip_each_branch: true
  clip_values: true
  entropy: {start: 0.005, end: 1.0e-5}
  reward_strength: {start: 0, end: 1.0, steps: 500_000}
  bc:
    epochs: 75  # about 500,000 samples of the scripted demonstrations
    rate: 3.0e-4
    strength: {start: 1.0, end: 0, steps: 500_000}
    critic_steps: 0
  gail:
    strength: {start: 0, end: 0.1, steps: 500_000}
    reward: positive
    network: {hidden: [128, 128], activation: swish, standardise: false}
    updates: 60
