# The paper's 20 passes: 2 at the full rate, then 3 at 0.4 of it, 3 at 0.2, 4 at 0.1 and 8 at 0.02.
kind: step
milestones: [0.1, 0.25, 0.4, 0.6]
factors: [0.4, 0.5, 0.5, 0.2]
