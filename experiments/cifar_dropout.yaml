title: Dropout
claim: >-
  Without dropout the network overfits heavily.
source: Krizhevsky, Sutskever and Hinton (2012), section 4.2
scale: reduced
method: >-
  Half of the last hidden layer is dropped. Neither arm has crops or mirrors, since with them so short
  a run does not overfit.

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
  dropout: {settings: {augment: none, model.dropout: 0.5}}
  no_dropout: {settings: {augment: none}}

effects:
  - {better: dropout, than: no_dropout}
