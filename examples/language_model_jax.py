"""A small language model in JAX on packed definitions from WordNet, resumed in mid-epoch."""

import itertools
import pickle
from collections.abc import Iterable
from typing import Any

import feedmill as fm
import jax
import jax.numpy as jnp

CONTEXT, WIDTH, SYMBOLS = 4, 128, 128
Weights = dict[str, jax.Array]


def make_batches() -> fm.Dataset:
    """Every batch has the shape [16, 256], so the step is compiled once."""
    file = fm.TextLineDataset("/usr/share/wordnet/data.verb")
    lines = file.filter(~fm.strings.starts_with(fm.element, " ")).shuffle(2000)
    definition = fm.strings.split(fm.element, " | ")[1]
    text = fm.cast(fm.io.decode_raw(definition, "uint8")[:256], "int32")
    packed = lines.map({"ids": text}).pack(256, mode="best_fit")
    return packed.batch(16, drop_remainder=True)


def loss_of(weights: Weights, batch: dict[str, Any]) -> jax.Array:
    """Each byte is predicted from those before it in its own definition."""
    ids, positions = batch["ids"], batch["ids_positions"]
    hidden = sum(
        weights["in"][back - 1, jnp.roll(ids, back, 1)] * (positions >= back)[..., None]
        for back in range(1, CONTEXT + 1)
    )
    scores = jax.nn.log_softmax(jax.nn.relu(hidden) @ weights["out"])
    is_real = batch["ids_segment_ids"] > 0
    picked = jnp.take_along_axis(scores, ids[..., None], 2)[..., 0]
    return -jnp.mean(picked, where=is_real)


@jax.jit
def step(weights: Weights, batch: dict[str, Any]) -> tuple[Weights, jax.Array]:
    print("compiling")
    loss, slopes = jax.value_and_grad(loss_of)(weights, batch)
    return jax.tree.map(lambda own, slope: own - 2 * slope, weights, slopes), loss


def train(weights: Weights, batches: Iterable[Any], name: str) -> Weights:
    for batch in batches:
        weights, loss = step(weights, batch)
    print(f"loss {name}: {loss:.5f}")
    return weights


def main() -> None:
    first, second = jax.random.split(jax.random.key(0))
    weights = {
        "in": 0.3 * jax.random.normal(first, (CONTEXT, SYMBOLS, WIDTH)),
        "out": 0.01 * jax.random.normal(second, (WIDTH, SYMBOLS)),
    }
    batches = iter(make_batches())
    weights = train(weights, itertools.islice(batches, 1), "at first")
    weights = train(weights, itertools.islice(batches, 100), "at the checkpoint")
    checkpoint = pickle.dumps((weights, batches.save()))
    train(weights, batches, "at the end")

    weights, state = pickle.loads(checkpoint)
    train(weights, make_batches().iterator(state=state), "at the end of the resumed run")


if __name__ == "__main__":
    main()
