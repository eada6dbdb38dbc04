"""The fastest open network that we timed: MONAI's ventricular U-Net, with random weights."""

import io
import time
import warnings
from collections.abc import Callable
from functools import partial

import onnxruntime
import torch
from monai.networks.nets import UNet

BATCH_SIZES = (1, 2, 4, 16)
IMAGES_TIMED = 32
REPEATS = 3


def seconds_per_image() -> dict[str, float]:
    """CPU seconds on one thread, for each runtime and batch size."""
    torch.set_num_threads(1)
    network = UNet(2, 1, 4, (16, 32, 64, 128, 256), (2, 2, 2, 2), num_res_units=2).eval()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    timings = {}
    for size in BATCH_SIZES:
        images = torch.randn(size, 1, 256, 256)
        exported = io.BytesIO()
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(network, (images,), exported, input_names=["images"], dynamo=False)  # type: ignore[arg-type]
        session = onnxruntime.InferenceSession(exported.getvalue(), options)
        runtimes: dict[str, Callable[[], object]] = {
            "PyTorch": partial(network, images),
            "ONNX Runtime": partial(session.run, None, {"images": images.numpy()}),
        }
        for name, run in runtimes.items():
            with torch.inference_mode():
                timings[f"{name}, batches of {size}"] = (
                    min(_timed(run, IMAGES_TIMED // size) for _ in range(REPEATS)) / IMAGES_TIMED
                )
    return timings


def _timed(run: Callable[[], object], times: int) -> float:
    started = time.process_time()
    for _ in range(times):
        run()
    return time.process_time() - started
