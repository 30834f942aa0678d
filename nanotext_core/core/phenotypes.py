"""The numeric phenotypes. Each entry of NUMERIC_PHENOTYPES gets a predictor, a verb and a result table.

Every layer and the build script read the entries, so this module imports only the standard library.
"""

import math
from collections.abc import Callable
from typing import NamedTuple


class Transform(NamedTuple):
    """An increasing function under which a phenotype's errors are about symmetric, and its inverse."""

    name: str
    forward: Callable[[float], float]
    inverse: Callable[[float], float]


IDENTITY = Transform("", float, float)
LOG = Transform("log", math.log, math.exp)


class NumericPhenotype(NamedTuple):
    name: str  # of the verb, the model part, the result table and the evaluation task
    label: str  # the name in running text
    unit: str
    column: str  # of the label table and of the result table
    valid_range: tuple[float, float]  # inclusive; must be within the domain of `transform`
    label_option: str  # the option of `train` and `evaluate` for the label table, in snake case
    label_pattern: str  # the glob pattern of the label table in a data directory
    transform: Transform = IDENTITY
    scale: float = 1.0  # divides the transformed labels; aim at a standard deviation of 10 to 15
    decimals: int = 1
    interval_columns: tuple[str, str] = ("low", "high")
    wrong_unit_pattern: str = ""  # a regular expression for the units that a label table must not declare
    sample_label: str = ""  # what the verb predicts for samples, if `train` fits that

    @property
    def columns(self) -> tuple[str, ...]:
        return ("genome", self.column, *self.interval_columns, "status")

    def encode_value(self, value: float) -> float:
        """Convert a value in `unit` to the regression target."""
        return self.transform.forward(value) / self.scale

    def decode_target(self, target: float) -> float:
        """Convert a regression target to a value in `unit`."""
        return self.transform.inverse(target * self.scale)


TEMPERATURE = NumericPhenotype(
    name="temperature",
    label="growth temperature",
    unit="°C",
    column="temperature_c",
    valid_range=(-20, 125),
    label_option="temperatures",
    label_pattern="labels/growth_temperature.tsv*",
    interval_columns=("low_c", "high_c"),
    wrong_unit_pattern=r"(?i)(\b|deg|º)[FK]\b|fahrenheit|kelvin",
    sample_label="water temperature",
)
NUMERIC_PHENOTYPES: tuple[NumericPhenotype, ...] = (TEMPERATURE,)
