version: 1
description: Three neurons, set by hand, that compute XOR. Try `truth-table xor` and `render xor`.
network:
  inputs: [x1, x2]
  neurons:
    h1: {activation: step, threshold: 0.5, weights: {x1: 1, x2: 1}}   # OR
    h2: {activation: step, threshold: 1.5, weights: {x1: 1, x2: 1}}   # AND
    y:  {activation: step, threshold: 0.5, weights: {h1: 1, h2: -1}}  # OR but not AND
  outputs: [y]
