title: AlexNet against VGG
claim: A deeper network of small kernels is more accurate than AlexNet, and costs more arithmetic.
source: Simonyan and Zisserman (2014), table 7
scale: reduced
method: >-
  20 epochs of CIFAR-10 each, with the same shifts and mirrors. AlexNet gets the images enlarged to 67
  pixels, the least that it takes. VGG-11 has batch normalisation, and dense layers 512 wide. At
  ImageNet's size, AlexNet has 61 million parameters and 724 million multiply-adds, and VGG-16 has 138
  and 15,470 million.
seeds: [0]
costs: true

recipe:
  data: cifar10
  train.batch_size: 128
  train.epochs: 20

arms:
  alexnet:
    settings:
      model: alexnet
      model.size: 67
      optimizer.lr: 0.02
      schedule.warmup_steps: 100
  vgg11:
    settings:
      model: vgg11
      model.size: 32
      model.head: small
      model.batch_norm: true
      optimizer.lr: 0.05

effects:
  - {better: vgg11, than: alexnet}
