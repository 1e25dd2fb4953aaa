version: 1
description: A NetLines network of sign units, made smooth and trained again on a board of four squares.
data: {dataset: checkerboard, squares: 2, points: 300}
strategy: netlines
refine: [smooth]
