version: 1
description: The δ-rule fails on XOR, which no line separates.
data: {dataset: boolean, function: xor}
network:
  inputs: [x1, x2]
  neurons:
    y: {activation: step, sources: [x1, x2]}
  outputs: [y]
rule: delta
