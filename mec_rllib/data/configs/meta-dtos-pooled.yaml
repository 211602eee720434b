# `meta-dtos`'s control: plain DTOS on all of its services at once, with as many rounds and updates.
base: meta-dtos
learner: {rounds: 80, memory: 300}
meta: {pool: true, families_per_step: 1}
