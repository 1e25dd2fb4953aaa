version: 1
description: The δ-rule teaches one neuron AND.
data: {dataset: boolean, function: and}
network:
  inputs: [x1, x2]
  neurons:
    y: {activation: step, sources: [x1, x2]}
  outputs: [y]
rule: delta
