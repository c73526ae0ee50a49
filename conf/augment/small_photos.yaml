# The usual recipe for CIFAR: up to 4 pixels of 32, and mirrors.
shift: 0.125
mirror: true
