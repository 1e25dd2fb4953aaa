version: 1
description: Binarise, then train. Tiling sketches a network on bits of the irises' sizes, which then learns the real ones.
data: {dataset: iris}
strategy: tiling
refine: [{name: smooth, bits: 4}]
