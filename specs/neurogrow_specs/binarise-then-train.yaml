version: 1
description: Binarise, then train. Tiling sketches a network on bits of the coordinates, which then learns the real ones.
data: {dataset: checkerboard, squares: 2, points: 200}
strategy: tiling
refine: [{name: smooth, bits: 4}]
