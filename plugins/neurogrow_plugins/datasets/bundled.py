"""The small real data sets that come with scikit-learn."""

from collections.abc import Mapping
from typing import Any, ClassVar

from numpy.random import Generator
from numpy.typing import ArrayLike

from neurogrow import Dataset


class Bundled(Dataset):
    target: ClassVar[str]

    def columns(self, rng: Generator) -> Mapping[str, ArrayLike]:
        from sklearn import datasets  # slow to import

        load: Any = getattr(datasets, "load_" + self.name.replace("-", "_"))
        bunch = load(scaled=False) if self.task == "regression" else load()
        answers = bunch.target if self.task == "regression" else bunch.target_names[bunch.target]
        return dict(zip(map(str, bunch.feature_names), bunch.data.T, strict=True)) | {self.target: answers}


class Iris(Bundled):
    """Fisher's irises: 150 flowers, 4 measurements, 3 species."""

    name = "iris"
    target = "species"


class Wine(Bundled):
    """178 Italian wines, 13 chemical measurements, 3 cultivars (Forina et al.)."""

    name = "wine"
    target = "cultivar"


class BreastCancer(Bundled):
    """569 tumours, 30 measurements, benign or malignant (Wolberg, Street and Mangasarian)."""

    name = "breast-cancer"
    target = "diagnosis"


class Digits(Bundled):
    """1,797 handwritten digits of 8 by 8 pixels (Alpaydin and Kaynak)."""

    name = "digits"
    target = "digit"


class Diabetes(Bundled):
    """Regression: the progress of diabetes in 442 patients, from 10 measurements (Efron et al.)."""

    name = "diabetes"
    task = "regression"
    target = "progression"
