version: 1
description: One threshold unit, trained on the absolute error, tells benign tumours from malignant ones.
data: {dataset: breast-cancer}
strategy: fixed
rule: l1
