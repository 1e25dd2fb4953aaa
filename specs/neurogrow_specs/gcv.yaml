version: 1
description: Generalised cross-validation chooses the size for a noisy sine, with no rows held out.
data: {dataset: sine, points: 100, noise: 0.3}
strategy: widen
stop: {criterion: gcv}
