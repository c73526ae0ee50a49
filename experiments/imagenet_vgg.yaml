title: VGG from A to E
claim: The error falls with depth up to 16 layers, and LRN does not help.
source: Simonyan and Zisserman (2014), table 3
method: >-
  Training and dense evaluation at a short side of 256. Every column starts from He's initialisation,
  with a warm-up and clipping, where the paper started the deeper ones from A.
estimate: 42,000 PFLOP
seeds: [0]

recipe:
  model: vgg16
  data: imagenet
  augment.crop: 0.875
  optimizer.lr: 0.01
  schedule: plateau
  train.batch_size: 256
  train.steps: 370000

arms:
  A: {settings: {model: vgg11}, protocol: dense, published: 29.6, published_top5: 10.4}
  A-LRN: {settings: {model: vgg11_lrn}, protocol: dense, published: 29.7, published_top5: 10.5}
  B: {settings: {model: vgg13}, protocol: dense, published: 28.7, published_top5: 9.9}
  C: {settings: {model: vgg16c}, protocol: dense, published: 28.1, published_top5: 9.4}
  D: {settings: {model: vgg16}, protocol: dense, published: 27.0, published_top5: 8.8}
  E: {settings: {model: vgg19}, protocol: dense, published: 27.3, published_top5: 9.0}

effects:
  - {better: A, than: A-LRN, published: 0.1}
  - {better: B, than: A, published: 0.9}
  - {better: C, than: B, published: 0.6}
  - {better: D, than: C, published: 1.1}
  - {better: D, than: E, published: 0.3}
