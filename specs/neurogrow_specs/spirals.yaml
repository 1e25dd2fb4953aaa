version: 1
description: Two noisy spirals, with every choice left to the defaults.
data: {dataset: spirals, points: 500, noise: 0.1}
