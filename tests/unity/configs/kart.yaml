# Table 3 of the kart paper, as near as one configuration of ML-Agents can say it.
behaviors:
  Kart:
    trainer_type: ppo
    hyperparameters:
      batch_size: 512
      buffer_size: 10240
      learning_rate: 3.0e-4
      beta: 0.005
      epsilon: 0.2
      lambd: 0.95
    network_settings: {hidden_units: 128, num_layers: 2}
    reward_signals:
      extrinsic: {gamma: 0.99, strength: 1.0}
      gail: {gamma: 0.99, strength: 0.1, demo_path: Scripted.demo}
    behavioral_cloning: {demo_path: Scripted.demo, strength: 1.0, steps: 100000}
    time_horizon: 64
    max_steps: 204800
    summary_freq: 20480
