kind: constant
