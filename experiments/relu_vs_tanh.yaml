title: ReLU against tanh
claim: >-
  A four-layer network reaches 25% training error on CIFAR-10 six times as fast with ReLU as with tanh.
source: Krizhevsky, Sutskever and Hinton (2012), figure 1
method: >-
  No regularisation of any kind, and each arm at its own best constant rate. That had the lowest training
  error in pilot runs with seed 0, among 0.001, 0.003 and 0.01, and for tanh 0.03 too. The paper does not
  give its network; ours is the small one of its section 3.3, without LRN.
training_error: 25

recipe:
  model: cifar_net
  model.init: paper
  model.lrn: false
  data: cifar10
  augment: none
  optimizer.weight_decay: 0
  optimizer.bias_lr: 2
  schedule: constant
  train.validate_every: 4

arms:
  relu: {settings: {optimizer.lr: 0.003, train.epochs: 8}}
  tanh: {settings: {optimizer.lr: 0.01, train.epochs: 26, model.activation: tanh}}

effects:
  - {better: relu, than: tanh, published: 6}
