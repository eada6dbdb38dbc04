"""The small U-Net behind both the locator and the segmenter."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

INPUT_SLICES = 3
CLASSES = 4


def _block(inputs: int, outputs: int, *, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class UNet(nn.Module):
    """Works from half resolution down, and unfolds each output cell into 2 x 2 pixels.

    Full-resolution layers are bound by memory on a CPU, so their time goes to wider ones instead.
    """

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            _block(INPUT_SLICES, widths[0], kernel=4, stride=2), _block(widths[0], widths[0])
        )
        self.down = nn.ModuleList(
            nn.Sequential(_block(fine, coarse, stride=2), _block(coarse, coarse))
            for fine, coarse in pairwise(widths)
        )
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(_block(width, width) for width in widths[:-1])
        self.head = nn.Conv2d(widths[0], CLASSES * 4, 1)

    def forward(self, slices: Tensor) -> Tensor:
        skips = [self.stem(slices)]
        for down in self.down:
            skips.append(down(skips[-1]))
        features = skips.pop()
        for level in reversed(range(len(skips))):
            enlarged = functional.interpolate(self.narrow[level](features), scale_factor=2.0)
            features = self.up[level](skips[level] + enlarged)
        return functional.pixel_shuffle(self.head(features), 2)
