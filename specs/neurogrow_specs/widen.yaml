version: 1
description: The default strategy adds hidden layers to its curves, and prunes, until a board of four squares is learned.
data: {dataset: checkerboard, squares: 2, points: 300}
strategy: widen
