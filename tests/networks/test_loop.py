import pytest

from samehand.errors import SamehandError

torch = pytest.importorskip("torch")
loop = pytest.importorskip("samehand.networks.loop")
siamese = pytest.importorskip("samehand.networks.siamese")
model = pytest.importorskip("samehand.networks.model")
devices = pytest.importorskip("samehand.networks.devices")


def lesson(*, validation_sign=1, scale=1.0, epochs=6):
    """Learn to sum four numbers. With a sign of -1, validation wants the opposite and only gets worse."""
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Dropout(0.1), torch.nn.Linear(4, 1)).to(devices.device())

    def loss(random, validating):
        inputs = torch.tensor(random.normal(size=(16, 4)), dtype=torch.float32, device=devices.device())
        wanted = inputs.sum(1, keepdim=True) * (validation_sign if validating else 1)
        return scale * (network(inputs) - wanted).square().mean()

    return loop.Lesson("sum", network, loss, epochs, steps=5, rate=0.005, patience=2)


def train(own, folder=None, advance=lambda steps: None):
    return loop.train(own, 0, loop.Checkpoints(folder), advance)


@pytest.mark.parametrize("stop_at", [1, 5, 13, 29])
def test_a_stopped_run_resumes_and_ends_as_an_unbroken_one(stop_at, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", -1)
    unbroken, resumed, before, after = lesson(), lesson(), [], []
    losses = train(unbroken)

    def stop(steps):
        before.append(steps)
        if sum(before) == stop_at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(lesson(), tmp_path, stop)
    assert train(resumed, tmp_path, after.append) == losses
    assert (after[0], sum(after)) == (stop_at, 30)
    assert torch.equal(resumed.network[1].weight, unbroken.network[1].weight)
    assert losses[-1] < losses[0] / 4


def test_a_damaged_checkpoint_is_made_again(tmp_path):
    losses = train(lesson(), tmp_path)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert train(lesson(), tmp_path) == losses


def test_training_stops_when_validation_worsens_and_keeps_the_best_epoch():
    own, steps = lesson(validation_sign=-1, epochs=50), []
    losses = train(own, advance=steps.append)
    assert len(losses) == 4 and sum(steps) == 250
    random = pytest.importorskip("numpy").random.default_rng([0, 0, 1])
    assert own.loss(random, True).item() == pytest.approx(losses[1])


def test_divergence_names_the_rate():
    with pytest.raises(SamehandError, match="--option rate="):
        train(lesson(scale=float("nan")))


def test_running_out_of_memory_names_the_batch():
    with pytest.raises(SamehandError, match="--option batch=16"), devices.memory_advice(64):
        torch.empty(2**55)
    with pytest.raises(RuntimeError, match="other"), devices.memory_advice(64):
        raise RuntimeError("some other fault")


def test_equation_8_by_hand():
    distances, different = torch.tensor([0.6, 0.6, 1.5]), torch.tensor([0, 1, 1])
    assert siamese.contrastive_loss(distances, different, 1.0).tolist() == pytest.approx([0.18, 0.08, 0])


def test_the_margin_is_the_mean_squared_distance_of_balanced_pairs():
    # Three writers at right angles, each twice in the same place: squared distances of 0 and of 2.
    embeddings = torch.eye(3).repeat(2, 1)
    assert siamese.margin_of(embeddings) == pytest.approx(1)
    assert siamese.batch_loss(embeddings, 2.0).item() == pytest.approx((2 - 2**0.5) ** 2 / 4)


def test_most_patches_win_over_one_sure_patch_and_confidence_breaks_a_tie():
    assert model.majority(torch.tensor([[0.1, 0], [0.1, 0], [0, 99]])).argmax() == 0
    assert model.majority(torch.tensor([[0.1, 0], [0, 99]])).argmax() == 1


def test_whitening_damps_what_a_change_of_size_changes():
    torch.manual_seed(0)
    labels = torch.arange(400) % 8
    examples = (5 + torch.randn(8, 2)[labels] + 0.1 * torch.randn(400, 2)) ** 2
    resized = torch.tensor([[[25.0, 25], [49, 25]]])
    gains = []
    for pairs in (None, resized):
        layer = model.Whitening(2)
        layer.fit(examples, labels, 400, pairs)
        gains.append(layer.matrix.norm(dim=1))
    assert gains[1][0] < gains[0][0] / 4 and gains[1][1] > gains[0][1] * 0.7
