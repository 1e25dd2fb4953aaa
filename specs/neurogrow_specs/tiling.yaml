version: 1
description: Tiling builds layers, each under a master that errs less, until a random Boolean function is learned.
data: {dataset: boolean, function: random, bits: 5}
strategy: tiling
