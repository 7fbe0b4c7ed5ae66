description: Cloning alone, from any --demos, with no environment running
env_id: warpzone/Kart-v0
env_from_demos: true
steps: 0
own_demos: {agent: kart-scripted, episodes: 20}
ppo:
  network: {hidden: [128, 128], activation: swish}
  playing_temperature: 0
  bc: {epochs: 100, rate: 3.0e-3, batch_size: 256}
