import pickle

import pytest

from samehand.errors import SamehandError
from samehand.methods import registry
from samehand.methods.base import FitSettings
from samehand.networks.options import NetworkOptions

torch = pytest.importorskip("torch")
hub = pytest.importorskip("huggingface_hub")
torchvision = pytest.importorskip("torchvision")
stored = pytest.importorskip("safetensors.torch")
weights = pytest.importorskip("samehand.networks.weights")
architectures = pytest.importorskip("samehand.networks.architectures")


def loaded_trunk(architecture, **given):
    options = NetworkOptions.parse(f"{architecture}-char-mean", given)
    source, trunk = weights.starting_weights(options), architectures.Front(options, 2).trunk
    weights.load_into(trunk, source, options)
    return trunk


@pytest.mark.parametrize("architecture", ["squeezenet", "googlenet", "xception", "vgg16", "resnet101"])
def test_without_imagenet_weights_training_stops_and_says_what_to_do(architecture, samples, monkeypatch):
    def offline(*arguments, **options):
        raise OSError("no network")

    monkeypatch.setattr(hub, "hf_hub_download", offline)
    monkeypatch.setattr(torch.hub, "load_state_dict_from_url", offline)
    with pytest.raises(
        SamehandError, match=f"ImageNet weights of {architecture}.*weights=FILE.*weights=random"
    ):
        registry.create(f"{architecture}-allo-mean").fit(samples, FitSettings())


@pytest.mark.parametrize("architecture", ["squeezenet", "googlenet", "xception"])
def test_weights_in_their_publishers_layout_are_checked_and_loaded(architecture, monkeypatch, capsys):
    published = {
        "squeezenet": torchvision.models.squeezenet1_0,
        "googlenet": lambda: torchvision.models.googlenet(init_weights=False),
        "xception": lambda: pytest.importorskip("timm").create_model("legacy_xception"),
    }[architecture]().state_dict()

    def download(url, **options):
        print("Downloading")
        assert architecture in url and options["check_hash"] and options["weights_only"]
        return published

    monkeypatch.setattr(torch.hub, "load_state_dict_from_url", download)
    assert all(
        torch.equal(own, published[key]) for key, own in loaded_trunk(architecture).state_dict().items()
    )
    assert not capsys.readouterr().out


def test_the_hubs_vgg16_is_loaded(monkeypatch):
    path = hub.try_to_load_from_cache(weights.HUB_MODELS["vgg16"], "model.safetensors")
    if not isinstance(path, str):
        pytest.skip("needs timm/vgg16.tv_in1k in the model hub's cache")
    monkeypatch.setattr(hub, "hf_hub_download", hub.try_to_load_from_cache)
    trunk, published = loaded_trunk("vgg16").state_dict(), stored.load_file(path)
    assert len(trunk) == 30
    assert all(torch.equal(own, published[key]) for key, own in trunk.items())


def test_torchvisions_dense_layers_fit_timms_vgg():
    trunk = torch.nn.Sequential()
    trunk.add_module("pre_logits", torch.nn.ModuleDict({"fc1": torch.nn.Conv2d(2, 3, 7, bias=False)}))
    dense, maps = torch.randn(3, 98), torch.randn(1, 2, 7, 7)
    weights.load_into(trunk, {"classifier.0.weight": dense}, NetworkOptions.parse("vgg16-char-mean", {}))
    torch.testing.assert_close(trunk.pre_logits.fc1(maps).flatten(), dense @ maps.flatten())


def test_a_named_file_is_loaded_and_another_networks_is_refused(tmp_path):
    published = torchvision.models.squeezenet1_0().state_dict()
    stored.save_file(published, path := str(tmp_path / "weights.safetensors"))
    assert torch.equal(
        loaded_trunk("squeezenet", weights=path).features[0].weight, published["features.0.weight"]
    )
    with pytest.raises(SamehandError, match="do not fit googlenet"):
        loaded_trunk("googlenet", weights=path)
    with pytest.raises(SamehandError, match="no file of weights"):
        loaded_trunk("googlenet", weights=path + "x")


def test_a_pickle_is_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    (tmp_path / "weights.pth").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(SamehandError, match="safetensors"):
        loaded_trunk("squeezenet", weights=str(tmp_path / "weights.pth"))
    assert not (tmp_path / "ran").exists()
