version: 1
description: An experiment that ranks every classifier on the built-in data. Run it with `neurogrow compare family`.
experiment:
  tables:
    iris: iris
    wine: wine
    breast-cancer: breast-cancer
    spirals: {dataset: spirals, points: 150, noise: 0.1}
    board-2: {dataset: checkerboard, squares: 2, points: 200}
    board-3: {dataset: checkerboard, squares: 3, points: 300}
    clumps: {dataset: clumps, bits: 12, patterns: 200}
    crosses: {dataset: crosses-and-noughts, copies: 10, noise: 0.3}
  folds: 3
