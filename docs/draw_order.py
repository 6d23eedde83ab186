"""Draws the README's picture, docs/order.svg, from a run of the packaged orderer: `python docs/draw_order.py`."""

from pathlib import Path

import reorderlib as rl

STORY = "He ate it for lunch. Ravi wanted some soup. Then he cooked the soup. He bought vegetables."  # model-written

print(result := rl.order(STORY))
Path(__file__).with_name("order.svg").write_text(result.to_svg(), encoding="utf-8", newline="\n")
