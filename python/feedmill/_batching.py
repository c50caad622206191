"""The transforms that make and take apart batches."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from ._core import to_int
from ._pipeline import Pipeline, choice, held, ints, optional_int, ported
from ._recipes import recorded
from ._transforms import MAX_WAIT

if TYPE_CHECKING:
    from ._dataset import Dataset


class PaddingOptions(TypedDict, total=False):
    """Each follows the element's structure, or is one value for all components."""

    side: object
    truncate: object
    pad_to_multiple: object
    masks: object
    lengths: object


def _padding(shapes: object, values: object, options: PaddingOptions) -> tuple[object, ...]:
    names = PaddingOptions.__annotations__
    if unknown := options.keys() - names.keys():
        raise TypeError(f"there is no argument {min(unknown)!r}")
    return shapes, values, *map(options.get, names)


@recorded
class Batching(Pipeline):
    @ported
    def batch(
        self,
        batch_size: int,
        drop_remainder: bool = False,
        num_parallel_calls: int | None = None,
        deterministic: bool | None = None,
    ) -> "Dataset":
        """Stacks consecutive elements along a new first dimension.

        Dense components must agree in shape, sparse ones get the largest dense shape, and ragged
        ones gain a ragged dimension.
        """
        return self._then(
            self._pipeline.batch(to_int(batch_size, "batch_size"), bool(drop_remainder))
        )

    @ported
    def padded_batch(
        self,
        batch_size: int,
        padded_shapes: object = None,
        padding_values: object = None,
        drop_remainder: bool = False,
        **options: Unpack[PaddingOptions],
    ) -> "Dataset":
        """Like `batch`, after padding each component. Ragged ones become dense; sparse ones stay.

        A dimension of None in `padded_shapes` is padded to the largest in the batch, or to a
        multiple of `pad_to_multiple`, with 0 or the empty string by default. `side` says where the
        padding goes and `truncate` which end of a longer row is cut: "right" or "left". With
        `masks` and `lengths`, a dict's field gains `<key>_mask` and `<key>_length`, and any other
        component becomes a tuple with them.
        """
        padding = _padding(padded_shapes, padding_values, options)
        return self._then(
            self._pipeline.padded_batch(
                to_int(batch_size, "batch_size"), padding, bool(drop_remainder)
            )
        )

    @ported
    def ragged_batch(
        self, batch_size: int, drop_remainder: bool = False, row_splits_dtype: object = None
    ) -> "Dataset":
        """Like `batch`, but dense components become ragged where their sizes are not known.

        Row splits are int64, whatever tf.data's `row_splits_dtype` is.
        """
        return self._then(
            self._pipeline.ragged_batch(to_int(batch_size, "batch_size"), bool(drop_remainder))
        )

    @ported
    def sparse_batch(self, batch_size: int, row_shape: Iterable[int | None]) -> "Dataset":
        """SparseTensors of all the values, whose dense shape is the batch size and `row_shape`."""
        return self._then(self._pipeline.sparse_batch(to_int(batch_size, "batch_size"), row_shape))

    @ported
    def unbatch(self) -> "Dataset":
        """The slices of each element along its first dimension."""
        return self._then(self._pipeline.unbatch())

    @ported
    def rebatch(self, batch_size: int | Iterable[int], drop_remainder: bool = False) -> "Dataset":
        """`unbatch`, and then `batch` with one size or with each of several in turn."""
        sizes = ints(batch_size if isinstance(batch_size, Iterable) else [batch_size], "batch_size")
        return self._then(self._pipeline.rebatch(sizes, bool(drop_remainder)))

    @ported
    def bucket_by_sequence_length(
        self,
        element_length_func: Any,
        bucket_boundaries: Iterable[int],
        bucket_batch_sizes: Iterable[int],
        padded_shapes: object = None,
        padding_values: object = None,
        pad_to_bucket_boundary: object = False,
        no_padding: bool = False,
        drop_remainder: bool = False,
        *,
        max_wait: int = MAX_WAIT,
        **options: Unpack[PaddingOptions],
    ) -> "Dataset":
        """`padded_batch` for the elements of each range of lengths, with a batch size of its own.

        A batch is emitted short after `max_wait` input elements. `pad_to_bucket_boundary` may
        differ by component.
        """
        function = held(element_length_func, "element_length_func")
        pipeline = self._pipeline.bucket_by_sequence_length(
            function,
            ints(bucket_boundaries, "bucket_boundaries"),
            ints(bucket_batch_sizes, "bucket_batch_sizes"),
            (*_padding(padded_shapes, padding_values, options), pad_to_bucket_boundary),
            bool(no_padding),
            bool(drop_remainder),
            to_int(max_wait, "max_wait"),
        )
        return self._then(pipeline, function)

    def batch_by_tokens(
        self,
        max_tokens: int,
        element_length_func: Any,
        bucket_width: int | None = None,
        batch_size_multiple: int = 1,
        *,
        padding_values: object = None,
        max_wait: int = MAX_WAIT,
        **options: Unpack[PaddingOptions],
    ) -> "Dataset":
        """Padded batches whose size times their longest length is at most `max_tokens`.

        Elements keep their order, unless `bucket_width` groups those of similar length.
        """
        function = held(element_length_func, "element_length_func")
        pipeline = self._pipeline.batch_by_tokens(
            to_int(max_tokens, "max_tokens"),
            function,
            optional_int(bucket_width, "bucket_width"),
            to_int(batch_size_multiple, "batch_size_multiple"),
            _padding(None, padding_values, options),
            to_int(max_wait, "max_wait"),
        )
        return self._then(pipeline, function)

    def pack(
        self,
        length: int | Mapping[str, int],
        mode: Literal["concat", "next_fit", "best_fit"],
        overflow: Literal["error", "truncate", "drop"] = "error",
        *,
        buffer_size: int = 1024,
    ) -> "Dataset":
        """Packs dicts of sequences into rows of `length`, which may differ by field.

        "concat" cuts wherever a row is full, "next_fit" keeps elements whole and in order, and
        "best_fit" rearranges each `buffer_size` of them. Each field gains `<key>_segment_ids`, from
        1 and with 0 for padding, and `<key>_positions`.
        """
        pipeline = self._pipeline.pack(
            length,
            choice(mode, ("concat", "next_fit", "best_fit"), "mode"),
            choice(overflow, ("error", "truncate", "drop"), "overflow"),
            to_int(buffer_size, "buffer_size"),
        )
        return self._then(pipeline)
