"""What to make of the fields of a record or the columns of a table."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeAlias

from . import _core
from ._dtypes import DTypeLike, normalize, to_core


class Feature:
    """The base of the features, which mean what TensorFlow's do."""

    dtype: Any

    def _native(self) -> _core.Feature:
        raise NotImplementedError

    def _encoded(self) -> bytes:
        return _core.encode_features([("", self._native())])

    def __post_init__(self) -> None:
        self.dtype = normalize(self.dtype)
        self._native()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Feature) and self._encoded() == other._encoded()

    def __hash__(self) -> int:
        return hash(self._encoded())

    def __repr__(self) -> str:
        arguments = []
        for field in dataclasses.fields(self):  # type: ignore[arg-type]
            value = self.dtype.name if field.name == "dtype" else getattr(self, field.name)
            if field.default is dataclasses.MISSING:
                arguments.append(repr(value))
            elif repr(value) != repr(field.default):
                arguments.append(f"{field.name}={value!r}")
        return f"fm.io.{type(self).__name__}({', '.join(arguments)})"


@dataclasses.dataclass(eq=False, repr=False)
class FixedLenFeature(Feature):
    """A dense value of one shape. Without `default_value`, every record must have it."""

    shape: Sequence[int]
    dtype: DTypeLike
    default_value: object = None

    def _native(self) -> _core.Feature:
        return _core.Feature.fixed_len(self.shape, to_core(self.dtype), self.default_value)


@dataclasses.dataclass(eq=False, repr=False)
class FixedLenSequenceFeature(Feature):
    """Any number of steps of one shape. In a batch of records, `default_value` pads them."""

    shape: Sequence[int]
    dtype: DTypeLike
    allow_missing: bool = False
    default_value: object = None

    def _native(self) -> _core.Feature:
        return _core.Feature.fixed_len_sequence(
            self.shape, to_core(self.dtype), bool(self.allow_missing), self.default_value
        )


@dataclasses.dataclass(eq=False, repr=False)
class VarLenFeature(Feature):
    """Any number of values, as a SparseTensor."""

    dtype: DTypeLike

    def _native(self) -> _core.Feature:
        return _core.Feature.var_len(to_core(self.dtype))


@dataclasses.dataclass(eq=False, repr=False)
class SparseFeature(Feature):
    """A SparseTensor of shape `size`, whose indices along each axis have a key of their own."""

    index_key: str | Sequence[str]
    value_key: str
    dtype: DTypeLike
    size: int | Sequence[int]
    already_sorted: bool = False

    def _native(self) -> _core.Feature:
        keys = [self.index_key] if isinstance(self.index_key, str) else [*self.index_key]
        return _core.Feature.sparse(
            keys, self.value_key, to_core(self.dtype), self.size, bool(self.already_sorted)
        )


@dataclasses.dataclass(frozen=True, repr=False)
class _Partition:
    encoding: ClassVar[str]
    key: str

    def _fields(self) -> tuple[str, str, int]:
        return self.encoding, self.key, 0

    def __repr__(self) -> str:
        return f"fm.io.{type(self).__qualname__}({self.key!r})"


@dataclasses.dataclass(eq=False, repr=False)
class RaggedFeature(Feature):
    """Any number of values, which `batch` makes ragged. `partitions` cut them, outermost first.

    The values are under `value_key`, or else under the feature's own name. `row_splits_dtype` and
    `validate` have no effect: splits are int64, and always validated.
    """

    dtype: DTypeLike
    value_key: str | None = None
    partitions: Sequence[Any] = ()
    row_splits_dtype: object = None
    validate: bool = False

    class RowSplits(_Partition):
        encoding = "row_splits"

    class RowLengths(_Partition):
        encoding = "row_lengths"

    class RowStarts(_Partition):
        encoding = "row_starts"

    class RowLimits(_Partition):
        encoding = "row_limits"

    class ValueRowIds(_Partition):
        encoding = "value_rowids"

    @dataclasses.dataclass(frozen=True, repr=False)
    class UniformRowLength:
        length: int

        def _fields(self) -> tuple[str, str, int]:
            return "uniform_row_length", "", _core.to_int(self.length, "length")

        def __repr__(self) -> str:
            return f"fm.io.RaggedFeature.UniformRowLength({self.length})"

    def _native(self) -> _core.Feature:
        for partition in self.partitions:
            if not isinstance(partition, _Partition | RaggedFeature.UniformRowLength):
                raise TypeError(
                    f"a partition is such as RaggedFeature.RowLengths, not {partition!r}"
                )
        partitions = [partition._fields() for partition in self.partitions]
        return _core.Feature.ragged(to_core(self.dtype), self.value_key or "", partitions)


Columns: TypeAlias = Iterable[str] | Mapping[str, Feature | DTypeLike | None] | None
NativeFeatures: TypeAlias = list[tuple[str, _core.Feature]]


def to_native(features: Columns, name: str) -> NativeFeatures:
    """From a dict of features or dtypes, or from names. None gives none."""
    if features is None:
        return []
    if isinstance(features, str | bytes | set | frozenset):
        raise TypeError(f"{name} must be a dict or a list, not a {type(features).__name__}")
    pairs = features.items() if isinstance(features, Mapping) else ((key, None) for key in features)
    natives = []
    for key, given in pairs:
        if not isinstance(key, str):
            raise TypeError(f"{name} must have names that are str, not {key!r}")
        if isinstance(given, Feature):
            natives.append((key, given._native()))
        else:
            natives.append(
                (key, _core.Feature() if given is None else _core.Feature(to_core(given)))
            )
    return natives


def to_columns(columns: Columns) -> NativeFeatures:
    natives = to_native(columns, "columns")
    if columns is not None and not natives:
        raise ValueError("columns is empty; None reads all")
    return natives


def from_native(natives: NativeFeatures) -> dict[str, Feature]:
    """For those that are inferred, which have no defaults or keys of their own."""
    features: dict[str, Feature] = {}
    for name, native in natives:
        form, dtype, shape, allow_missing, partitions = native.fields()
        cuts = tuple(
            RaggedFeature.UniformRowLength(length) if length else RaggedFeature.RowLengths(key)
            for _, key, length in partitions
        )
        match form:
            case 1:
                features[name] = FixedLenFeature(shape, dtype)
            case 2:
                features[name] = FixedLenSequenceFeature(shape, dtype, allow_missing)
            case 3:
                features[name] = VarLenFeature(dtype)
            case _:
                features[name] = RaggedFeature(dtype, partitions=cuts)
    return features
