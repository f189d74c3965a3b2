import runpy
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from pydantic import ValidationError
from torch.nn.functional import normalize

from whenabouts.data.batch import Batch, Text
from whenabouts.networks.hierarchy import Hierarchy, pool_levels
from whenabouts.networks.published.cbln import Cbln
from whenabouts.networks.published.ctr import Ctr
from whenabouts.networks.published.ms_tan import MsTan
from whenabouts.networks.published.span_chain import SpanChain, average_rows
from whenabouts.networks.published.tan import Tan
from whenabouts.networks.seam import Inputs, Scores
from whenabouts.settings.backbones import CblnSettings, CtrSettings, MsTanSettings, TanSettings
from whenabouts.settings.hierarchy import LevelSettings
from whenabouts.settings.published import TAN

WIDTH = 12
BACKBONES = {
    "2d-tan": (Tan, TanSettings),
    "convolved": (Tan, lambda **given: TanSettings(span_features="convolved", **given)),
    "ms-2d-tan": (MsTan, MsTanSettings),
    "cbln": (Cbln, CblnSettings),
    "ctr": (Ctr, CtrSettings),
}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def build(name, shared_space=True, **given):
    network, settings = BACKBONES[name]
    built = network(settings(width=8, **given), Inputs(WIDTH, WIDTH, shared_space))
    for weight in built.parameters():  # no layer is left at zero, where it would hide the ones before it
        weight.data += 0.05 * torch.randn_like(weight)
    return built


def text_of(word_counts):
    mask = torch.arange(max(word_counts)) < torch.tensor(word_counts)[:, None]
    tokens = torch.randn(*mask.shape, WIDTH) * mask[..., None]
    return Text(tokens, mask, normalize(tokens.sum(1)))


def batch_of(row_counts=(40, 9, 1), videos=(1, 0, 1, 2), levels=0):
    counts, words = torch.tensor(row_counts), [3, 7, 1, 4][: len(videos)]
    rows = normalize(torch.randn(len(counts), max(row_counts), WIDTH), dim=-1)
    rows *= (torch.arange(max(row_counts)) < counts[:, None])[..., None]
    coarser = tuple(text_of(words) for _ in range(levels))
    return Batch(
        rows, counts, torch.full((len(counts),), 2.0), 2.0 * counts, torch.tensor(videos), text_of(words), coarser
    )


@pytest.mark.parametrize(("data", "count"), [("charades", 136), ("activitynet", 1104), ("tacos", 2548)])
def test_2d_tan_has_the_published_candidates(data, count):
    cells = SpanChain(TAN[data]["lengths"]).cells(TAN[data]["clips"]).tolist()
    assert len(cells) == len({tuple(cell) for cell in cells}) == count
    for first, last in cells:
        length = last + 1 - first
        step = next(step for step in (1, 2, 4, 8) if length <= 16 * step)
        assert first % step == length % step == 0


def test_2d_tan_has_the_published_weights():
    network = Tan(TanSettings(**TAN["charades"]), Inputs(4096, 300, shared_space=False))
    assert round(sum(weight.numel() for weight in network.parameters()) / 1e6, 1) == 60.9


@pytest.mark.parametrize(("layers", "kernel"), [(1, 3), (3, 3), (4, 5)])
def test_skipping_positions_changes_no_output_or_gradient(layers, kernel, monkeypatch):
    monkeypatch.setattr("whenabouts.networks.published.sparse_convolution._VALUES_IN_CACHE", 400)
    dense_tan = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "tan.py"))["DenseTan"]
    shape = {"clips": 16, "lengths": (4, 2, 2), "bins_per_clip": 2, "layers": layers, "kernel": kernel}
    settings = TanSettings(width=8, text="words", divide_by="count", **shape)
    network = Tan(settings, Inputs(WIDTH, WIDTH, shared_space=False))
    for layer in network.convolutions.layers:  # as first made, the biases would drown the inputs
        layer.weight.data *= 2 * kernel**2
    dense, batch = dense_tan(settings, network), batch_of((32, 32), (0, 1))
    expected, found = dense(batch)[:, network.cells[:, 0], network.cells[:, 1]], network(batch).logits
    assert expected.std() > 0.01
    torch.testing.assert_close(found, expected)

    push = torch.randn_like(found)
    outside = [weight for name, weight in network.named_parameters() if "layers" not in name]
    ours = torch.autograd.grad(found, [*outside, *network.convolutions.layers.parameters()], push)
    theirs = torch.autograd.grad(expected, [*outside, *dense.convolutions.parameters()], push)
    for mine, other in zip(ours, theirs, strict=True):
        other = other.flatten(2).permute(2, 0, 1) if other.dim() == 4 else other
        assert (mine - other).norm() < 1e-4 * other.norm()


def test_rows_are_averaged_by_overlap():
    batch = replace(batch_of((3, 1), (0,)), rows=torch.tensor([[[1.0], [4.0], [10.0]], [[7.0], [0.0], [0.0]]]))
    clips = average_rows(batch, torch.tensor([3.0, 1.0]), 3)[..., 0]
    torch.testing.assert_close(clips, torch.tensor([[2.0, 8.0, 10.0], [7.0, 7.0, 7.0]]))


@pytest.mark.parametrize("text", ["sentence", "words"])
@pytest.mark.parametrize("name", BACKBONES)
def test_a_query_scores_the_same_alone_as_in_a_padded_batch(name, text):
    network, batch = build(name, text=text, two_way=True).eval(), batch_of()
    words = Text(batch.text.tokens[:1, :3], batch.text.mask[:1, :3], batch.text.sentence[:1])
    video = batch.rows[1:2, :9], batch.row_counts[1:2], batch.seconds_per_row[1:2], batch.durations[1:2]
    together, alone = network(batch), network(Batch(*video, torch.tensor([0]), words))
    torch.testing.assert_close(together.logits[0][together.mask[0]], alone.logits[alone.mask], atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(together.spans[0][together.mask[0]], alone.spans[alone.mask])
    assert together.similarity is None
    assert together.logits.isfinite().all()
    for spans, mask, duration in zip(together.spans, together.mask, (18, 80, 18, 2), strict=True):
        assert (spans[mask].min(), spans[mask].max()) == (0, duration)


@pytest.mark.parametrize("shared_space", [False, True])
@pytest.mark.parametrize("name", BACKBONES)
def test_every_weight_gets_a_gradient_under_the_hierarchy_in_bfloat16(name, shared_space):
    network = Hierarchy(build(name, shared_space, text="words"), LevelSettings())
    with torch.autocast("cpu", torch.bfloat16):
        scores = network(batch_of((70, 9, 1), levels=2))
    for level in scores.coarser:
        assert level.similarity.shape == level.logits.shape
        assert level.similarity[level.mask].abs().max() <= 1.01
    sum(level.logits[level.mask].sum() for level in (scores, *scores.coarser)).backward()
    assert all(weight.grad.isfinite().all() for weight in network.parameters())


def test_ms_2d_tan_is_linear_in_the_videos_length():
    network = build("ms-2d-tan").eval()
    short, long = (network(batch_of((rows,), (0,))).logits.numel() for rows in (400, 4000))
    assert long / short == pytest.approx(10, rel=0.05)


@pytest.mark.parametrize(
    ("section", "given", "message"),
    [
        (TanSettings, {"clips": 16}, "reach 32 clips"),
        (TanSettings, {"kernel": 4}, "odd"),
        (CtrSettings, {"heads": 5}, "5 heads"),
    ],
)
def test_sizes_that_cannot_be_built_are_refused(section, given, message):
    with pytest.raises(ValidationError, match=message):
        section(**given)


@pytest.mark.parametrize("fusion", ["individual", "joint"])
@pytest.mark.parametrize("prediction", ["top_down", "bottom_up", "fused", "separate"])
def test_the_hierarchy_starts_as_its_backbone(fusion, prediction):
    backbone, batch = build("2d-tan"), batch_of(levels=2)
    scores = Hierarchy(backbone, LevelSettings(fusion=fusion, prediction=prediction))(batch)
    torch.testing.assert_close(scores.logits, backbone(batch).logits)
    assert len(scores.coarser) == (0 if prediction == "fused" else 2)


@pytest.mark.parametrize(
    ("given", "reads"),
    [
        ({"prediction": "separate"}, ["1", "2", "3"]),
        ({"prediction": "separate", "fusion": "joint"}, ["1", "12", "123"]),
        ({"prediction": "top_down"}, ["1", "12", "123"]),
        ({"prediction": "bottom_up"}, ["123", "23", "3"]),
        ({"prediction": "fused"}, ["123"]),
        ({"prediction": "top_down", "every_level": False}, ["123"]),
        ({"prediction": "bottom_up", "every_level": False}, ["123"]),
    ],
)
def test_each_level_reads_the_texts_that_figure_5_draws(given, reads):
    network, batch = Hierarchy(build("2d-tan"), LevelSettings(**given)), batch_of(levels=2)
    for link in (*network.joints, *network.laterals):
        torch.nn.init.normal_(link.weight)
    sentences = [text.sentence.requires_grad_() for text in (*batch.coarser, batch.text)]
    scores, found = network(batch), []
    for level in (*scores.coarser, scores):
        gradients = torch.autograd.grad(level.logits.sum(), sentences, retain_graph=True, allow_unused=True)
        found.append("".join(str(place) for place, it in enumerate(gradients, 1) if it is not None and it.any()))
    assert found == reads


def test_inference_scores_the_coarser_levels_only_to_pool_them():
    backbone, batch = build("ctr"), batch_of(levels=2)
    last, pooled = (Hierarchy(backbone, LevelSettings(pooling=pooling)).eval() for pooling in ("last", "max"))
    assert [len(scores.coarser) for scores in (last(batch), last(batch, True), pooled(batch))] == [0, 2, 2]


@pytest.mark.parametrize(("pooling", "expected"), [("last", [0, 3]), ("max", [4, 3]), ("mean", [2, 1])])
def test_pooling(pooling, expected):
    fine, coarse = (
        Scores(torch.tensor([row]), torch.ones(1, 2), torch.zeros(1, 2, 2)) for row in ([0, 3.0], [4, -1.0])
    )
    assert pool_levels(replace(fine, coarser=(coarse,)), pooling).logits.tolist() == [expected]
