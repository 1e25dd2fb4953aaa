version: 1
description: A tree of perceptrons carves a checkerboard into its four squares.
data: {dataset: checkerboard, squares: 2, points: 300}
strategy: neural-tree
