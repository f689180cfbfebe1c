import numpy as np
import pytest
import safetensors.numpy

from samehand.methods import registry
from samehand.methods.base import FitSettings
from samehand.networks.options import CHAR_SIDES, NetworkOptions

torch = pytest.importorskip("torch")
architectures = pytest.importorskip("samehand.networks.architectures")
basic = pytest.importorskip("samehand.networks.basic")

FEATURES = {
    "basic": 512,
    "squeezenet": 3,
    "googlenet": 1024,
    "xception": 2048,
    "vgg16": 4096,
    "resnet101": 2048,
}


@pytest.mark.parametrize("architecture", CHAR_SIDES)
def test_every_architecture_trains_and_answers_alike_after_saving_and_loading(
    architecture, samples, questioned
):
    name = f"{architecture}-allo-major"
    options = {"weights": "random", "epochs": "1", "steps": "2", "batch": "4", "patches": "2"}
    if architecture != "basic":
        options["side"] = "64"
    method = registry.create(name, options)
    method.fit(samples, FitSettings())
    assert method.network.front.features == FEATURES[architecture]
    before, after = method.network.losses["front"]
    assert before != after

    loaded = registry.create(name, options)
    loaded.restore(safetensors.numpy.load(safetensors.numpy.save(method.fitted_arrays())))
    loaded.writers = method.writers
    assert np.isfinite(scores := method.rank(questioned[:1])).all()
    assert np.array_equal(loaded.rank(questioned[:1]), scores)
    assert np.array_equal(loaded.vector(questioned[0]), method.vector(questioned[0]))


@pytest.mark.parametrize("architecture", CHAR_SIDES)
@pytest.mark.parametrize("patch", ["char", "allo"])
def test_every_front_takes_the_papers_patches(architecture, patch):
    options = NetworkOptions.parse(f"{architecture}-{patch}-mean", {})
    with torch.device("meta"):  # Shapes alone.
        patches = torch.zeros(2, options.patch_side, options.patch_side, dtype=torch.uint8)
        assert architectures.Front(options, 3)(patches).shape == (2, FEATURES[architecture])


@pytest.mark.parametrize(("patch", "side"), [("char", 116), ("allo", 58)])
@pytest.mark.parametrize("inked", [0.02, 0.5])
def test_the_basic_networks_short_cuts_equal_plain_convolution_and_pooling(patch, side, inked):
    torch.manual_seed(0)
    trunk, patches = basic.basic_trunk(patch), (torch.rand(8, side, side) < inked).to(torch.uint8)
    maps, sizes = patches[:, None].float(), []
    for layer in trunk:
        if isinstance(layer, torch.nn.Conv2d):
            maps = torch.nn.functional.conv2d(maps, layer.weight, layer.bias, layer.stride, layer.padding)
            sizes.append(tuple(maps.shape[1:]))
            maps = torch.nn.functional.max_pool2d(maps, 2)
            maps = maps.relu() if layer is trunk[0] else maps
        elif not isinstance(layer, torch.nn.MaxPool2d):
            maps = layer(maps)
    assert sizes == [(8, 56, 56), (64, 12, 12), (512, 2, 2)]

    weights = torch.randn(8, 512)
    outputs = (trunk(patches), maps)
    torch.testing.assert_close(*outputs, atol=1e-4, rtol=1e-4)
    gradients = [torch.autograd.grad((own * weights).sum(), trunk.parameters()) for own in outputs]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(trunk[0](patches), trunk[0].by_convolution(patches))


def test_squeezenet_bypasses_the_fire_modules_that_keep_their_width():
    front = architectures.Front(NetworkOptions.parse("squeezenet-char-mean", {}), 3)
    fires = [layer for layer in front.trunk.features if hasattr(layer, "squeeze")]
    passed = []
    with torch.no_grad():
        for number, fire in enumerate(fires, 2):
            for parameter in fire.parameters():
                parameter.zero_()
            passed += [number] * bool(fire(torch.ones(1, fire.squeeze.in_channels, 3, 3)).all())
    assert passed == [3, 5, 7, 9]


@pytest.mark.parametrize(("architecture", "widths"), [("basic", [256, 7]), ("xception", [4096, 4096, 7])])
def test_the_rears_have_their_dense_layers(architecture, widths):
    assert [layer.out_features for layer in architectures.rear(architecture, 10, 7)[::2]] == widths


@pytest.mark.parametrize("architecture", ["basic", "xception", "vgg16"])
def test_a_rear_starts_as_the_nearest_mean(architecture):
    torch.manual_seed(0)
    examples, labels, asked = torch.randn(40, 9), torch.arange(40) % 10, torch.randn(50, 9)
    rear = architectures.rear(architecture, 9, 10)
    architectures.start_as_nearest_mean(rear, examples, labels)
    cosines = torch.cosine_similarity(asked[:, None], examples.view(4, 10, 9).mean(0), dim=-1)
    assert torch.equal(rear(asked).argsort(1), cosines.argsort(1))
