"""Every speed figure, with each answer checked: python tests/benchmarks/run.py [--no-peers]"""

import os
import sys

if __name__ == "__main__":
    os.environ |= {"SCFGC_JIT": "always", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    import activities
    import cold_starts
    import drawing
    import every_call
    import logs
    import parsing
    import parts
    import scale

    if not parsing.WORKLOADS.is_dir():
        sys.exit(f"no workloads at {parsing.WORKLOADS}: set SCFGC_SHARED")
    parts.main()  # First, as its processes start with this one's peak of memory.
    parsing.main(with_peers="--no-peers" not in sys.argv)
    every_call.main()
    scale.main()
    logs.main()
    cold_starts.main()
    activities.main()
    drawing.main()
