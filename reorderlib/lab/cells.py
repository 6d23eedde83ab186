"""What the runner, the report and the set-up script all need to know about a notebook's cells."""

import copy
import re
from typing import Any

_WIDGET = "application/vnd.jupyter.widget-view+json"


SETUP_TAG = "setup"


def is_setup(cell: Any) -> bool:
    """Whether this is one of the cells that `setup_cells` writes into every notebook."""
    return SETUP_TAG in cell.metadata.get("tags", [])


def still(outputs: list[Any]) -> list[Any]:
    """A cell's outputs as they read with no kernel behind them."""
    kept: list[Any] = []
    for output in copy.deepcopy(outputs):
        if _WIDGET in output.get("data", {}):
            output.data = {"text/plain": "(A widget appears here when the notebook is running.)"}
        elif re.fullmatch(r"<IPython\.core\.display\.\w+ object>", output.get("data", {}).get("text/plain", "")):
            del output.data["text/plain"]
        if output.output_type == "stream" and kept and kept[-1].get("name") == output.name:
            kept[-1].text += output.text  # where a stream is cut depends on timing
        else:
            kept.append(output)
    return kept
