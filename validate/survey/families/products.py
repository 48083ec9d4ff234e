"""The sizes M, N and K of the matrix products. All are multiples of 16."""

from cases import Size, pick

SQUARE = [(512, 512, 512), (1024, 1024, 1024), (1536, 1536, 1536), (2048, 2048, 1024)]
SKINNY = [
    (16, 4096, 4096),
    (64, 4096, 2048),
    (128, 8192, 1024),
    (4096, 64, 2048),
    (32, 14336, 1024),
]
RAGGED = [(1008, 752, 528), (1808, 1200, 912), (2000, 3008, 400), (208, 1040, 2064)]
SUB_WAVE = [(256, 256, 4096), (384, 768, 768), (128, 512, 8192), (640, 1280, 2048)]
SHALLOW = [(4096, 4096, 64), (8192, 1024, 128), (4096, 2048, 256), (3072, 768, 384)]
LARGE = [(2048, 2048, 2048), (4096, 4096, 4096), (2048, 6144, 2048), (3072, 2560, 4096)]

KINDS = [SQUARE, SKINNY, RAGGED, SUB_WAVE, SHALLOW, LARGE]


def sizes(count: int, salt: str) -> list[Size]:
    """Sizes of as many different kinds as possible."""
    kinds = [pick(kind, None, salt) for kind in pick(KINDS, None, salt)]
    return [kinds[i % len(kinds)][i // len(kinds)] for i in range(count)]
