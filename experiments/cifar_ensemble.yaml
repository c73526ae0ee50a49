title: An ensemble
claim: >-
  Averaging five networks lowers the top-1 error on ILSVRC 2012 from 40.7% to 38.1%.
source: Krizhevsky, Sutskever and Hinton (2012), table 2
scale: reduced
method: >-
  Ours has three: the seeds of the other arm.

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
  ensemble: {ensemble: true}
  single:

effects:
  - {better: ensemble, than: single, published: 2.6}
