"""Run the assertions of the library's notebooks in one process, which loads torch once."""

import argparse
import gc

from nbdev.test import nbdev_test


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", help="a notebook, or a folder of them")
    try:
        nbdev_test(parser.parse_args().path, n_workers=0)
    finally:
        # At exit each notebook's IPython shell collects garbage, which takes minutes over all that is still loaded.
        gc.freeze()


if __name__ == "__main__":
    main()
