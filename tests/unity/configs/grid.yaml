behaviors:
  Grid:
    trainer_type: ppo
    hyperparameters: {batch_size: 128, buffer_size: 2048}
    network_settings: {hidden_units: 64}
    max_steps: 40960
    summary_freq: 4096
environment_parameters:
  size: 6
