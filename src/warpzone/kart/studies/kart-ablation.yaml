description: >-
  The eight runs of Figures 3 to 5 in Ryo Ikarashi's "Creating AI for Mario Kart With Imitation
  Learning and Reinforcement Learning", and PPO alone. The demonstrations are scripted.
recipe: kart-imitation-classic
seeds: 5
steps: 1_000_000
variants:
  BC 500k + GAIL + PPO, 4x demos:  # the paper's yellow
    own_demos.episodes: 80
    bc.epochs: 19  # still about 500,000 samples
  BC 500k + GAIL + PPO: {}  # green
  BC 100k + GAIL + PPO: &short-cloning  # black
    bc.epochs: 15
    bc.strength.steps: 100_000
    gail.strength.steps: 100_000
    reward_strength.steps: 100_000
  BC 100k + weak GAIL + PPO:  # blue
    <<: *short-cloning
    gail.strength.end: 0.01
  GAIL + PPO:  # purple
    bc: null
    gail.strength: 0.1
    reward_strength: 1
  BC 100k + GAIL:  # red
    <<: *short-cloning
    reward_strength: 0
  GAIL:  # orange
    bc: null
    gail.strength: 0.1
    reward_strength: 0
  BC:  # grey. It plays only to draw its curves
    gail: null
    reward_strength: 0
  PPO:
    bc: null
    gail: null
    own_demos: null
    reward_strength: 1
tests:
  training track: {episodes: 50}
  unseen tracks:
    tracks: [eight, switchback, chicanes, harbour, serpent, grand-prix]
    episodes: 10
baselines: [kart-scripted]
