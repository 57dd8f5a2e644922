"""`tenon-opt`: xDSL's driver with short errors, weights that follow the text, and ONNX."""

import os
import sys
from collections.abc import Sequence

from xdsl.utils.exceptions import ArgSpecParseError
from xdsl.xdsl_opt_main import xDSLOptMain

from tenon.dialects.errors import TenonError
from tenon.tools.main import FAILED, INTERRUPTED


class TenonOptMain(xDSLOptMain):
    def run(self) -> None:
        # Imported late, so that `--help` answers at once.
        from tenon.tools.opt_job import OptJob

        OptJob(self).run()

    def setup_pipeline(self) -> None:
        try:
            super().setup_pipeline()
        except (ValueError, TypeError) as error:
            raise TenonError(f"-p: {error}") from None


def main(argv: Sequence[str] | None = None) -> int:
    try:
        TenonOptMain("Runs passes on an .mlir, .onnx or .onnxtxt file.", argv).run()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except (TenonError, ArgSpecParseError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0
