title: LeNet-5 with less data
claim: The test error keeps falling from 15,000 training digits to 30,000 and 60,000.
source: LeCun, Bottou, Bengio and Haffner (1998), figure 6
method: >-
  Each arm makes 20 passes over a stratified share of the digits. The paper gives the two smaller
  sizes' errors only as a plot.

recipe:
  model: lenet5
  data: mnist
  data.validation: 0
  augment: none
  optimizer.mu: 0.5
  train.loss: map
  train.epochs: 20
  train.validate_every: 5

arms:
  15k: {settings: {data.validation: 0.75}}
  30k: {settings: {data.validation: 0.5}}
  60k: {settings: {train.validate_every: 1}, published: 0.95}

effects:
  - {better: 30k, than: 15k}
  - {better: 60k, than: 30k}
