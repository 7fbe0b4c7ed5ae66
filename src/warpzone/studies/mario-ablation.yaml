description: >-
  The choices of Sean Klein's "Deep Q-Learning to Play Mario" (Double DQN, uniform replay and gamma
  0.9), changed one at a time. The rest is the tuned recipe on 1-1, for far fewer than its 5M steps.
recipe: mario-ddqn
seeds: 3
steps: 600_000
set:
  double: true
  priorities: null
  gamma: 0.9
  validation: {every_steps: 50_000, episodes: 32}
variants:
  Double DQN: {}
  Plain DQN: {double: false}
  Prioritised replay: {priorities: {alpha: 0.5, beta: 0.4}}
  Gamma 0.97: {gamma: 0.97}
  Gamma 0.99: {gamma: 0.99}
