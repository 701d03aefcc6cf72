"""The script that stands in for `kiln`, in Blender's own Python. For a submission it is run again, inside a Blender."""

import importlib
import sys
from pathlib import Path

if __name__ == "__main__":
    package = Path(__file__).resolve().parent
    sys.path.append(str(package.parent))
    if "bpy" in sys.modules:
        importlib.import_module(f"{package.name}.gateway_export").main(Path(sys.argv[-1]))
    else:
        sys.exit(importlib.import_module(f"{package.name}.gateway_commands").main())
