"""What each client prints: a line with a digest of the bytes of some arrays."""

import hashlib


def show(name, *arrays):
    print(name, hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16], flush=True)


def show_tensors(name, *tensors):
    import torch

    show(name, *(tensor.detach().cpu().flatten().contiguous().view(torch.uint8).numpy() for tensor in tensors))
