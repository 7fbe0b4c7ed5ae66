behaviors:
  Camera:
    trainer_type: ppo
    hyperparameters: {batch_size: 64, buffer_size: 512}
    network_settings: {hidden_units: 64, num_layers: 1}
    reward_signals:
      extrinsic: {gamma: 0.9}
    max_steps: 15360
    summary_freq: 2048
