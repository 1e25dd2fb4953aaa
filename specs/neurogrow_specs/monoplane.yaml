version: 1
description: Monoplane learns 4-bit parity; each hidden unit corrects the one before.
data: {dataset: parity, bits: 4}
strategy: monoplane
