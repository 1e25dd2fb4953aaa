version: 1
description: The thermal perceptron cools to a line with few errors between benign and malignant tumours.
data: {dataset: breast-cancer}
strategy: fixed
rule: thermal
