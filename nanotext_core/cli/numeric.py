"""Predict the {subject}, with a 90% interval.

example:
  nanotext {verb} vectors.h5 -o {verb}.tsv
"""

import argparse

from nanotext_core.cli import predicting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    predicting.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    predicting.run_predictor(args)
