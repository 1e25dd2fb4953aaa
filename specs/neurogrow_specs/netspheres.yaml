version: 1
description: NetSpheres covers a board of four squares with circles.
data: {dataset: checkerboard, squares: 2, points: 300}
strategy: netspheres
