# DTOS to the letter. Its networks imitate one another, and stop far from the optimum.
base: dtos
while_training: {stray_share: 0}
network: {networks: 3, hidden: [120, 80], task_features: false, revisions: 0, caution: 0, allocation: ddpg}
learner:
  explore_flips: false
  descent_moves: 0
  specialisation: 0
  updates: 1
  batch: 128
  memory: 1024
  first_training_entry: 512
meta: {final_lr_share: 1}
