version: 1
description: A Kolmogorov network finds the sine, the square and the exponential in exp(sin πx + y²).
data: {dataset: saddle, noise: 0.1}
strategy: kolmogorov
