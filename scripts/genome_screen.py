"""Rebuild nanotext_core/data/genome_screen.h5 from the data directory that the model is trained on.

example:
  python scripts/genome_screen.py DATA
"""

import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from nanotext_core.annotation.quality_control.screen import PACKAGED_SCREEN, write_screen
from nanotext_core.corpus.dataset import Dataset
from nanotext_core.predictors.quality.screen_training import fit_screen


def main(data_directory: str) -> None:
    corpus = Dataset.from_directory(Path(data_directory)).read_corpus()
    with threadpool_limits(1):
        write_screen(fit_screen(corpus), PACKAGED_SCREEN)


if __name__ == "__main__":
    main(*sys.argv[1:])
