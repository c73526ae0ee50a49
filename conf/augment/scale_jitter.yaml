# The VGG paper's: 224 pixels of an image whose short side is drawn from 256 to 512.
scale: [1.143, 2.286]
crop: 0.875
mirror: true
pca: 0.1
