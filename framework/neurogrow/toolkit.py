"""The helpers and types that only the authors of plugins need."""

from neurogrow.arrays import Array, Index, Mask
from neurogrow.components.activation import TIE_TOLERANCE, OnnxOperators, Shape, Winner, first_best
from neurogrow.components.base import Component, TaskKind
from neurogrow.components.hooks import components_in
from neurogrow.components.refiner import Proposals
from neurogrow.components.rule import Units, settle_threshold
from neurogrow.components.strategy import Stopping, Variants
from neurogrow.data.distinct import distinct_rows
from neurogrow.data.rows import Fold, Rows
from neurogrow.encoding import transforms
from neurogrow.encoding.columns import CategoryColumn, Column, LogScale, NumberColumn
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.sample import Sample
from neurogrow.encoding.tally import Tally
from neurogrow.executor.backward import hat_functions
from neurogrow.executor.compiler import compile_plan
from neurogrow.executor.field import field_of, places_among
from neurogrow.executor.forward import run
from neurogrow.executor.plan import Layer, Plan, Tree
from neurogrow.gradient.optimisers import Watch
from neurogrow.gradient.rounds import shuffled_rounds
from neurogrow.network.budget import Budget, BudgetReached
from neurogrow.network.neuron import Input, Snapshot
from neurogrow.notes import Note, Override
from neurogrow.training.per_class import compete
from neurogrow.training.together import Part, grow_together

__all__ = [
    "TIE_TOLERANCE",
    "Array",
    "Budget",
    "BudgetReached",
    "CategoryColumn",
    "Column",
    "Component",
    "Encoding",
    "Fold",
    "Index",
    "Input",
    "Layer",
    "LogScale",
    "Mask",
    "Note",
    "NumberColumn",
    "OnnxOperators",
    "Override",
    "Part",
    "Plan",
    "Proposals",
    "Rows",
    "Sample",
    "Shape",
    "Snapshot",
    "Stopping",
    "Tally",
    "TaskKind",
    "Tree",
    "Units",
    "Variants",
    "Watch",
    "Winner",
    "compete",
    "compile_plan",
    "components_in",
    "distinct_rows",
    "field_of",
    "first_best",
    "grow_together",
    "hat_functions",
    "places_among",
    "run",
    "settle_threshold",
    "shuffled_rounds",
    "transforms",
]
