"""Which device a job runs on, and why a GPU that the machine has goes unused."""

import logging
import os
import shutil
import subprocess
import sys
from importlib import metadata

from kgzoo.compute.search.products import gpu_is_present
from kgzoo.runtime import prepare_tensorflow

logger = logging.getLogger(__name__)
_CUDA_PACKAGES = ("nvidia-cublas", "nvidia-cudnn", "nvidia-cusolver")
"""The starts of the names of some libraries that TensorFlow needs. The CUDA version follows."""


def device_name() -> str:
    """`CPU`, or `GPU` with the card's name."""
    if not gpu_is_present():
        return "CPU"
    config = prepare_tensorflow().config
    details = config.experimental.get_device_details(config.get_visible_devices("GPU")[0])
    return f"GPU ({details['device_name']})" if "device_name" in details else "GPU"


def warn_of_unused_gpu() -> None:
    """Give the cause and the remedy, if nvidia-smi lists a card and TensorFlow does not use it."""
    if not shutil.which("nvidia-smi") or gpu_is_present():
        return
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    cards = answer.stdout.strip().splitlines()
    if cards and not answer.returncode:
        logger.warning("Warning: nvidia-smi sees a GPU (%s), which is not used: %s", cards[0], _cause())


def _cause() -> str:
    tf, chosen = prepare_tensorflow(), os.environ.get("CUDA_VISIBLE_DEVICES")
    if chosen in ("", "-1"):
        return f"CUDA_VISIBLE_DEVICES={chosen} hides it. Unset that to use it."
    if tf.config.list_physical_devices("GPU"):
        return "this program hid it with tf.config.set_visible_devices."
    if sys.platform != "linux":
        return "TensorFlow supports CUDA on Linux only. On Windows, run kgzoo in WSL2."
    if not tf.test.is_built_with_cuda():
        return (
            'this TensorFlow was built without CUDA. Uninstall it, and run pip install ".[gpu]" in the clone.'
        )
    installed = [package.name.lower().replace("_", "-") for package in metadata.distributions()]
    if not all(any(name.startswith(start) for name in installed) for start in _CUDA_PACKAGES):
        return 'TensorFlow lacks its CUDA libraries. Run pip install ".[gpu]" in the clone of kgzoo.'
    suspects = "the driver's version" if chosen is None else f"CUDA_VISIBLE_DEVICES={chosen} and the driver"
    return (
        f"TensorFlow could not start CUDA. Check {suspects}. For TensorFlow's own reason, run "
        """python -c "import tensorflow as tf; tf.config.list_physical_devices('GPU')"."""
    )
