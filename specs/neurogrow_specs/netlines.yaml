version: 1
description: NetLines parts two short spirals; each hidden unit learns where the output is wrong.
data: {dataset: spirals, points: 8}
strategy: netlines
stop: {exact: true}
