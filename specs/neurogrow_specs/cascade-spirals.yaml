version: 1
description: Cascade-correlation on the two spirals, the problem that it is known for.
data: {dataset: spirals}
strategy: cascade
stop: {exact: true}
