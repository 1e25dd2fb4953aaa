version: 1
description: The default strategy doubles one hidden layer until a board of four squares is learned.
data: {dataset: checkerboard, squares: 2, points: 300}
strategy: widen
