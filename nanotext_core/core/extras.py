"""Checks for the optional dependencies in the `train` extra."""

from importlib.util import find_spec

from nanotext_core.core.errors import NanotextError

INSTALL_COMMAND = 'pip install ./packaging/gensim ".[train]"'


def require_train_extra(feature: str, *modules: str) -> None:
    """Raise NanotextError unless all `modules` are installed. They are not imported, which takes seconds."""
    if missing_modules := [module for module in modules if find_spec(module) is None]:
        raise NanotextError(
            f"{feature} needs the train extra (not installed: {', '.join(missing_modules)}); "
            f"in a clone of nanotext-core, run: {INSTALL_COMMAND}"
        )
