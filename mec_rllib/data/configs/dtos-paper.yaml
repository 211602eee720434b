# DTOS to the letter. Its networks imitate one another, and stop far from the optimum.
base: dtos
network: {task_features: false, allocation: ddpg}
learner: {explore_flips: false, updates: 1}
