version: 1
description: No line separates 3-bit parity. The pocket keeps the best line that the perceptron passes, with 2 errors.
data: {dataset: parity, bits: 3}
strategy: fixed
rule: pocket
