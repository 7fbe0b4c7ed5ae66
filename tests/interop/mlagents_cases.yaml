# Configurations whose meaning is easy to mistake. See record_mlagents_readings.py.
defaults_keep_extrinsic:
  default_settings: {max_steps: 1.0e6}
  behaviors:
    A: {reward_signals: {gail: {demo_path: a.demo}}}
defaults_keep_linear_schedules:
  default_settings: {}
  behaviors:
    A: {trainer_type: ppo, hyperparameters: {learning_rate_schedule: constant}}
defaults_pass_on_constant_schedules:
  default_settings: {trainer_type: ppo, hyperparameters: {learning_rate_schedule: constant}}
  behaviors:
    A: {hyperparameters: {learning_rate_schedule: linear, learning_rate: 1e-4}}
defaults_without_extrinsic:
  default_settings:
    reward_signals: {gail: {demo_path: a.demo}}
    network_settings: {memory: {memory_size: 8}}
  behaviors:
    A: {reward_signals: {gail: {encoding_size: 32}}, network_settings: {memory: null}}
encoding_size:
  behaviors:
    Alone: {reward_signals: {gail: {demo_path: a.demo, encoding_size: 32}}, framework: pytorch}
    Beaten:
      reward_signals:
        gail: {demo_path: a.demo, encoding_size: 32, network_settings: {hidden_units: 64}}
    BeatenByADefault:
      reward_signals: {gail: {demo_path: a.demo, encoding_size: 32, network_settings: {}}}
game:
  behaviors:
    A: {behavioral_cloning: {demo_path: a.demo}}
  env_settings: {env_path: Builds/A, env_args: [--level, 3], num_envs: 4, num_areas: 2, timeout_wait: 9}
  engine_settings: {time_scale: 5, no_graphics: true, width: 84}
  environment_parameters:
    mass: 2
    scale: {sampler_type: constant, sampler_parameters: {value: 3}}
    wind: {sampler_type: uniform, sampler_parameters: {min_value: -1}}
    drag: {sampler_type: gaussian, sampler_parameters: {st_dev: 0.5, seed: 7}}
    height:
      curriculum:
        - {name: 1, value: 1, completion_criteria: {behavior: A, threshold: 0.5}}
        - name: last
          value: {sampler_type: multirangeuniform, sampler_parameters: {intervals: [[1, 2], [4, 5]]}}
          completion_criteria: {behavior: A}
