"""The check of `-o` that each verb makes once, after it has resolved its inputs and before any work."""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path

from nanotext_core.io.inputs import InputFile
from nanotext_core.io.outputs import OutputFormat, check_output_format, protect_inputs
from nanotext_core.io.streams import PathLike
from nanotext_core.pfam.clans import CLAN_FILES


def check_output(
    args: argparse.Namespace, output_format: OutputFormat | None, inputs: Iterable[PathLike | InputFile] = ()
) -> None:
    """Refuse an `args.output` that is one of `inputs` or an option's file, or that names another format.

    `output_format` is None if the format depends on the content of the inputs.
    """
    protect_inputs([args.output], [*inputs, *list_option_files(args)], _get_updated_model(args))
    if output_format:
        check_output_format(args.output, output_format)


def list_option_files(args: argparse.Namespace) -> Iterator[PathLike]:
    """Yield the input files that options name, except a model that the verb updates in place."""
    for option in args.input_options:
        value = getattr(args, option)
        if not value or (option == "model" and _get_updated_model(args)):
            continue
        yield from value if isinstance(value, list) else [value]
        if option in ("hmm", "hmm_file"):
            yield from (value.parent / name for name in CLAN_FILES)


def _get_updated_model(args: argparse.Namespace) -> Path | None:
    return args.model if getattr(args, "extend", False) or getattr(args, "learn", False) else None
