title: Overlapping pooling
claim: >-
  Pooling 3×3 windows at stride 2, and not 2×2, lowers ImageNet's top-1 error by 0.4 points.
source: Krizhevsky, Sutskever and Hinton (2012), section 3.4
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
  overlap:
  no_overlap: {settings: {model.overlap: false}}

effects:
  - {better: overlap, than: no_overlap, published: 0.4}
