version: 1
description: NetLines learns 4-bit parity with one hidden layer of four units.
data: {dataset: parity, bits: 4}
strategy: netlines
