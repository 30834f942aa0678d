"""Process the batches of several vector files, with a failed genome in place of each bad file."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.failures import UniqueIds, create_failed_annotation
from nanotext_core.core.features import EmbeddedBatch, FeatureBatch, GenomeFeatures
from nanotext_core.core.parallel import map_batches
from nanotext_core.io.inputs import InputFile

log = logging.getLogger(__name__)

type BatchReader = Callable[[Path], Iterable[EmbeddedBatch]]


class _FailedBatch(NamedTuple):
    genomes: tuple[str, ...]
    error: NanotextError


def map_vector_batches[Result](
    process: Callable[[EmbeddedBatch], Result],
    inputs: Sequence[InputFile | EmbeddedBatch],
    read_batches: BatchReader,
    threads: int = 1,
) -> Iterator[Result]:
    """Yield `process(batch)` for every batch of `inputs`, in order and under unique genome ids.

    If reading or `process` raises NanotextError, a batch of failed genomes is processed instead. The first
    error is raised if there is only one input, or if no batch succeeds.
    """

    def try_process(batch: EmbeddedBatch | _FailedBatch) -> tuple[EmbeddedBatch, Result] | _FailedBatch:
        if isinstance(batch, _FailedBatch):
            return batch
        try:
            return batch, process(batch)
        except NanotextError as error:
            return _FailedBatch(batch.profiles.genomes, error)

    failures: list[_FailedBatch] = []
    template = None
    for outcome in map_batches(try_process, _read_inputs(inputs, read_batches), threads):
        results = []
        if not isinstance(outcome, _FailedBatch):
            template, results = outcome[0], [outcome[1]]
        elif len(inputs) == 1:
            raise outcome.error
        else:
            failures.append(outcome)
        while template is not None and failures:
            yield process(_build_placeholder(failures.pop(0), template))
        yield from results
    if failures:
        raise failures[0].error


def read_vector_batches(inputs: Sequence[InputFile], read_batches: BatchReader) -> Iterator[EmbeddedBatch]:
    """Like `map_vector_batches`, but yield the batches themselves."""
    return map_vector_batches(lambda batch: batch, inputs, read_batches)


def _read_inputs(
    inputs: Sequence[InputFile | EmbeddedBatch], read_batches: BatchReader
) -> Iterator[EmbeddedBatch | _FailedBatch]:
    ids = UniqueIds()
    for input_file in inputs:
        if isinstance(input_file, EmbeddedBatch):
            yield input_file
            continue
        genome_count = 0
        try:
            input_file.check_readable()
            for batch in read_batches(input_file.path):
                genomes = tuple(ids.assign_id(genome, input_file.path) for genome in batch.profiles.genomes)
                genome_count += len(genomes)
                yield replace(batch, profiles=replace(batch.profiles, genomes=genomes))
        except NanotextError as error:
            if genome_count and len(inputs) > 1:
                error = NanotextError(f"{error}; only its first {genome_count} genomes were read")
            yield _FailedBatch((ids.assign_id(input_file.genome, input_file.path),), error)


def _build_placeholder(failure: _FailedBatch, template: EmbeddedBatch) -> EmbeddedBatch:
    """Return a batch of the failed genomes with the model, families and dimensions of `template`."""
    status = create_failed_annotation("", failure.error).status
    others = f" and {len(failure.genomes) - 1} more" if len(failure.genomes) > 1 else ""
    log.warning("%s%s %s", failure.genomes[0], others, status)
    features = [GenomeFeatures(genome, status=status) for genome in failure.genomes]
    vectors = np.zeros((len(features), template.vectors.shape[1]), np.float32)
    batch = FeatureBatch.from_features(features, template.profiles.families)
    return replace(template, profiles=batch, vectors=vectors)
