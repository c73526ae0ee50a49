title: PCA colour jitter
claim: >-
  Jitter along the principal components of colour lowers ImageNet's top-1 error by over 1 point.
source: Krizhevsky, Sutskever and Hinton (2012), section 4.1
scale: reduced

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
  jitter: {settings: {augment.pca: 0.1}}
  no_jitter:

effects:
  - {better: jitter, than: no_jitter, published: 1}
