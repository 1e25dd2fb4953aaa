version: 1
description: Two linear hidden layers add nothing, so they merge into the output layer.
data: {dataset: iris}
network: {layers: [{size: 6, activation: linear}, {size: 5, activation: linear}]}
rule: {name: backprop, optimizer: lbfgs, weight_decay: 0.1}
refine: [collapse]
