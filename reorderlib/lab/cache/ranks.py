"""With several processes, all execute the notebook and the first writes the files."""

import os
from typing import TypeVar

T = TypeVar("T")


def rank() -> int:
    """This process's number; 0 when it is alone."""
    return int(os.environ.get("RANK", "0"))


def from_first(value: T) -> T:
    """The first process's `value`. Every process waits here for it."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        return value
    from accelerate.utils import broadcast_object_list

    from reorderlib import devices

    devices.processes()
    shared: T = broadcast_object_list([value])[0]
    return shared
