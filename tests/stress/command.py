import shutil
import signal
import sys

from tests.deployments import MODES, ROOT


def for_each_mode(name, parser, run, report):
    """Run a script in each mode, keep its logs under build/, and exit with whether all passed."""
    parser.add_argument("--mode", choices=MODES, help="one mode only")
    options = vars(parser.parse_args())
    only, passed = options.pop("mode"), True
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped too
    for mode in [only] if only else MODES:
        folder = ROOT / "build" / f"{name}-{mode}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        passed &= report(MODES[mode].title, run(mode, folder, **options))
    sys.exit(not passed)
