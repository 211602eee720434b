# A graph network that imitates `exact` and `search`, then improves by policy gradient.
scenario: device-edge
iterations: 120
network:
  kind: graph-softmax
  units: 64
  rounds: 2                 # of averaging over parents and children
  head_units: [128, 128]
learner:
  kind: pg
  inner_lr: 0               # the meta update does all the learning
  updates: 1
  imitation_steps: 2000
  imitated_graphs: 32       # in each imitating update
  teacher_budget_nodes: 100000
  rollouts: 128             # in each policy-gradient update
  plans_per_graph: 8        # their mean is each one's baseline
  entropy_bonus: 0.003
adapt: {optimizer: adam, inner_lr: 1.0e-4, updates: 4}
meta:
  steps_per_iteration: 20
  families_per_step: 2
  outer_lr: 2.0e-3
  decay_steps: 2400
  final_lr_share: 0.02
size_jitter: 0.15           # makes a fixed set of graphs into many
eval_every: 5
families:
  - {generator: {tasks: [10, 22], width: [0.3, 1], density: [0.1, 0.9]}, count: 1000000}
  - {generator: {tasks: [22, 34], width: [0.3, 1], density: [0.1, 0.9]}, count: 1000000}
