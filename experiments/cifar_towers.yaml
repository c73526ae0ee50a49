title: One tower against two
claim: >-
  Two towers of kernels lower the top-1 error on ILSVRC 2010 by 1.7 points against one.
source: Krizhevsky, Sutskever and Hinton (2012), section 3.2
scale: reduced
method: >-
  As in the paper, one tower has half the kernels, so this measures width. `merged` has them all, and
  lets conv2 see both halves.

recipe:
  model: cifar_net
  model.init: paper
  data: cifar10
  augment: crops
  augment.crop: 0.75
  augment.mirror: true
  augment.pca: 0
  optimizer.lr: 0.002
  optimizer.bias_lr: 2
  train.epochs: 12

arms:
  two: {settings: {model.towers: two}}
  one: {settings: {model.towers: one}}
  merged:

effects:
  - {better: two, than: one, published: 1.7}
  - {better: merged, than: two}
