# Inception's, as in torchvision's recipes.
area: [0.08, 1]
crop: 0.875
mirror: true
