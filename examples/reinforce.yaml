iterations: 20
network: {kind: graph-softmax}
learner: {kind: "examples.reinforce:Reinforce", rollouts: 32, updates: 1, entropy_bonus: 0.01}
meta: {steps_per_iteration: 5, outer_lr: 3.0e-3}
families:
  - generator: {tasks: 12}
  - {generator: {tasks: 12}, scenario: {phi: 0.3}}
