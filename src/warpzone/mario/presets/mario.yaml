description: The quickest way to clear a level of Mario, which is Double DQN
extends: mario-ddqn
