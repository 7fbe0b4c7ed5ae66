description: Cloning, then GAIL with PPO, tuned for any track
extends: kart
own_demos: {agent: kart-scripted, episodes: 64}
ppo:
  bc:
    epochs: 5
    rate: 3.0e-3
    strength: {start: 0.1, end: 0, share: 0.15}
    critic_steps: 200_000
  gail:
    strength: {start: 0.1, end: 0, share: 0.4}
    gamma: 0.9
    network: {hidden: [64, 64]}
    rate: 1.0e-3
    updates: 2
