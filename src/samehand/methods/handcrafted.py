"""The handcrafted methods by name. Each is imported only when it is used."""

from collections.abc import Mapping

from samehand.methods.base import Method


def create(name: str, options: Mapping[str, str] | None = None) -> Method:
    if name == "sift-vlad":
        from samehand.methods.sift_vlad import SiftVlad

        return SiftVlad(name, dict(options or {}))
    if name == "latent":
        from samehand.methods.latent import Latent

        return Latent(name, dict(options or {}))
    from samehand.methods.histograms import Histograms

    return Histograms(name, dict(options or {}))
