version: 1
description: Monoplane parts the same two spirals as NetLines; each hidden unit corrects the one before.
data: {dataset: spirals, points: 8}
strategy: monoplane
stop: {exact: true}
