"""Random ops. Each gives an expression, which draws once for each element and epoch."""

from ._operand import op

normal = op("random.normal")
shuffle = op("random.shuffle")
uniform = op("random.uniform")
