kind: step
