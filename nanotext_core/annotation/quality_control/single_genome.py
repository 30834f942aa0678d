"""The genome screen for one genome at a time, as `annotate` and `convert` produce them."""

import logging
from dataclasses import replace

from nanotext_core.annotation.quality_control.screen import load_packaged_screen
from nanotext_core.core.features import FeatureBatch, GenomeFeatures
from nanotext_core.core.records import OK, Annotation
from nanotext_core.formats.annotations.domain_reader import extract_features
from nanotext_core.pfam.assumed_search_space import fill_search_space

logger = logging.getLogger(__name__)


def screen_genome[Genome: (Annotation, GenomeFeatures)](genome: Genome) -> Genome:
    """Return `genome` with the packaged screen's status, and log a refusal."""
    if genome.status != OK:
        return genome
    screen = load_packaged_screen()
    features = extract_features(genome) if isinstance(genome, Annotation) else genome
    batch = FeatureBatch.from_features([fill_search_space(features)], screen.families)
    (status,) = screen.predict_statuses(batch)
    if status != OK:
        logger.warning("%s %s", genome.genome, status)
    return replace(genome, status=status)


def screen_imported_genome[Genome: (Annotation, GenomeFeatures)](genome: Genome) -> Genome:
    """Screen another tool's annotation, which lists no searched families. Return any other unchanged."""
    search_space = genome.search if isinstance(genome, Annotation) else genome.search_space
    return screen_genome(genome) if search_space.families is None else genome
