version: 1
description: Splitting steepest descent divides tanh units until their layer approximates exp(sin πx + y²).
data: {dataset: saddle, noise: 0.1}
strategy: splitting
stop: {max_neurons: 13}
