import numpy as np
import platformdirs
import pytest
import torch
from torch.nn.functional import normalize, pad

from whenabouts.core.caching import cached_array
from whenabouts.data.batch import make_batch
from whenabouts.data.windows import Window
from whenabouts.encoders import EncodedSentence
from whenabouts.encoders.bank import SentenceBank
from whenabouts.networks.presence import untrained_presence


def presence(rows, counts, videos, sentences, bank):
    windows = [Window(str(number), 0, count, 1, 1.0, count) for number, count in enumerate(counts)]
    texts = [[EncodedSentence(each[None].half().numpy(), each.numpy())] for each in sentences]
    own = [each[:count] for each, count in zip(rows, counts, strict=True)]
    return untrained_presence(make_batch(windows, own, videos, texts, torch.device("cpu"), bank))


def ask(world, rows, counts, videos, words):
    sentences = torch.tensor(np.stack([world.vectors[word] for word in words])).float()
    return presence(rows, counts, videos, sentences, SentenceBank.of(str(world.encoder)))


def unit(rows):
    return normalize(torch.from_numpy(rows))


def test_each_query_is_judged_in_its_own_video(world):
    rows = torch.stack([unit(world.rows(60, [(word, 20, 26)])) for word in ("zebra", "comet")])
    logits = ask(world, rows, [60, 60], [0, 1, 1, 0], ["zebra", "zebra", "comet", "comet"])
    assert (logits > 0).tolist() == [True, False, True, False]


@pytest.mark.parametrize("count", [1, 2, 17])
def test_padding_changes_nothing(world, count):
    rows = unit(world.rows(count, [("zebra", count - 1, count)]))[None]
    alone = ask(world, rows, [count], [0], ["zebra"])
    padded = ask(world, [rows[0], unit(world.rows(40))], [count, 40], [0], ["zebra"])
    assert padded.item() == pytest.approx(alone.item(), abs=0.01)


def test_an_encoders_scale_and_a_gap_between_rows_and_sentences_change_little(world):
    """CLIP's rows lie far from all its sentences, so its similarities are small and bunched."""
    rows, sentence = unit(world.rows(40, [("harp", 5, 15)]))[None], torch.tensor(world.vectors["harp"])[None].float()
    bank, counts, videos = SentenceBank.of(str(world.encoder)), [40], [0]
    far = presence(
        pad(0.1 * rows, (0, 1), value=0.99),
        counts,
        videos,
        pad(sentence, (0, 1)),
        SentenceBank(pad(bank.sentences, (0, 1))),
    )
    assert far.item() == pytest.approx(presence(rows, counts, videos, sentence, bank).item(), rel=0.2)


def test_blank_rows_and_unknown_words_give_a_finite_no(world):
    bank, rows = SentenceBank.of(str(world.encoder)), torch.zeros(1, 8, 96)
    assert presence(rows, [8], [0], torch.zeros(1, 96), bank).isfinite().all()
    assert ask(world, rows, [8], [0], ["zebra"]).item() < 0


def test_a_cached_array_is_made_once_and_again_when_damaged(tmp_path):
    path = tmp_path / "cached.npy"
    assert cached_array(path, lambda: np.arange(3)).tolist() == [0, 1, 2]
    assert cached_array(path, lambda: np.zeros(3)).tolist() == [0, 1, 2]
    path.write_bytes(path.read_bytes()[:-4])
    assert cached_array(path, lambda: np.ones(2)).tolist() == [1, 1]


def test_the_tests_banks_stay_out_of_the_user_s_cache(world, tmp_path_factory):
    SentenceBank.of(str(world.encoder))
    banks = list(platformdirs.user_cache_path("whenabouts").glob("background/*.npy"))
    assert banks
    assert all(bank.resolve().is_relative_to(tmp_path_factory.getbasetemp()) for bank in banks)
