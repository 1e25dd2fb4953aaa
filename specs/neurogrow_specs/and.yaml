version: 1
description: One neuron, set by hand, that computes AND. Try `truth-table and`.
network:
  inputs: [x1, x2]
  neurons:
    y: {activation: step, threshold: 1.5, weights: {x1: 1, x2: 1}}
  outputs: [y]
