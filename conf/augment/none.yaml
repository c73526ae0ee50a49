crop: 1
shift: 0
mirror: false
pca: 0
