"""The choice between the CPU and a GPU for large similarity matrices."""

from umtkit.similarity import CPU, Backend


def backend_for(device: str) -> Backend:
    if device == "cpu":
        return CPU
    # torch is an optional dependency, so it is imported only when a GPU is used.
    from umtkit.unsupervised.torch_backend import TorchBackend

    return TorchBackend(device)
