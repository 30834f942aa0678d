"""`python -m nanotext_core` is `nanotext`."""

from nanotext_core.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
