"""Noise, the lexicon, masking, schedules, and the choice of a checkpoint."""

import numpy as np
import pytest
import torch
from tests.toolkit.defaults import default_params

from umtkit.neural.batches import BatchStream, as_tensor
from umtkit.neural.bilingual import BilingualTransformer
from umtkit.neural.search import greedy, restricted, translate
from umtkit.neural.settings import SubwordSettings
from umtkit.neural.subwords import END, MASK, PAD, learn_subwords
from umtkit.neural.unsupervised.checkpoints import Checkpoint, best_checkpoint, round_trips
from umtkit.neural.unsupervised.copying import foreign_subwords
from umtkit.neural.unsupervised.masking import MaskedLanguageModel, for_translator, streams, with_masks
from umtkit.neural.unsupervised.noise import with_noise
from umtkit.neural.unsupervised.settings import NoiseSettings, ScheduleSettings
from umtkit.neural.unsupervised.texts import BLANK_WORD, Splitter
from umtkit.neural.unsupervised.word_by_word import WordByWord
from umtkit.neural.workers import Worker
from umtkit.ragged import Ragged
from umtkit.vocabulary import Vocabulary

pytestmark = pytest.mark.neural

CPU = Worker(torch.device("cpu"))
COUNTING = Ragged.from_rows([range(10, 30)] * 2000)


def noisy(text, **changes):
    none = {"shuffle": 0, "drop": 0, "blank": 0, "whole_words": True, "back_translations": False}
    return with_noise(text, NoiseSettings(**none | changes), MASK, np.random.default_rng(0))


def test_shuffling_moves_a_token_by_at_most_two_places_within_its_sentence():
    shuffled = noisy(COUNTING, shuffle=3).padded()
    assert (np.sort(shuffled) == COUNTING.padded()).all()
    assert abs(shuffled - COUNTING.padded()).max() == 2


def test_dropping_and_blanking_have_their_rates_and_keep_the_order():
    text = noisy(COUNTING, drop=0.1, blank=0.2)
    assert len(text.values) / len(COUNTING.values) == pytest.approx(0.9, abs=0.01)
    assert (text.values == MASK).mean() == pytest.approx(0.2, abs=0.01)
    assert all(row == sorted(row) for row in text.where(text.values != MASK))


def test_a_sentence_that_loses_every_token_gets_one_of_them_back():
    text = noisy(COUNTING, drop=1)
    assert (set(text.lengths), set(text.values)) == ({1}, set(range(10, 30)))


def test_a_word_is_translated_by_its_probabilities_and_an_unknown_word_is_copied():
    lexicon = WordByWord.of({3: {6: 0.6, 7: 0.2}, 5: {8: 0.1}}, words=9)
    drawn = lexicon.translate(Ragged.from_rows([[3, 4, 5]] * 4000), np.random.default_rng(0)).padded()
    assert np.bincount(drawn[:, 0])[6:] / 4000 == pytest.approx([0.75, 0.25], abs=0.03)
    assert (drawn[:, 1:] == [4, 8]).all()


def test_the_table_of_subwords_splits_a_text_as_bpe_does():
    vocabulary = Vocabulary()
    text = vocabulary.encode(line.split() for line in ("the cat sat on the mat", "les chats <unk> 猫 a▁b"))
    subwords = learn_subwords([text], vocabulary, SubwordSettings(merges=5))
    split = Splitter.of(subwords, vocabulary)
    assert list(split(text)) == list(subwords.encode(text, vocabulary))
    assert MASK not in split(text).values
    assert list(split(Ragged.from_rows([[BLANK_WORD]]))) == [[MASK]]


def test_each_pass_of_a_stream_has_every_sentence_once_and_any_batch_can_be_asked_first(toy):
    text = toy(100).source
    stream, rows, number = BatchStream(text, 40, seed=1), [], 0
    while len(rows) < 200:
        rows += stream[number].tolist()
        number += 1
    assert sorted(rows[:100]) == sorted(rows[100:]) == list(range(100))
    assert rows[:100] != rows[100:]
    assert BatchStream(text, 40, seed=1)[number - 1].tolist() == stream[number - 1].tolist()


def test_the_preset_paper_has_the_denoising_weights_of_xlm():
    schedule = ScheduleSettings.from_params(default_params("unmt"), "schedule")
    weights = [schedule.denoising_weight(n) for n in (0, 50_000, 100_000, 200_000, 300_000, 400_000)]
    assert weights == pytest.approx([1, 0.55, 0.1, 0.05, 0, 0])
    assert {schedule.rate_share(n) for n in (0, schedule.iterations - 1)} == {1}


def test_the_lexicon_gives_way_and_the_rate_cools_down():
    changes = {"iterations": 100, "lexicon": 0.2, "lexicon_last": 0.2, "cooldown": 0.5, "checkpoints": 3}
    schedule = ScheduleSettings.from_params(default_params("unmt"), "schedule").model_copy(update=changes)
    assert [schedule.lexicon_share(n) for n in (0, 20, 60, 100)] == pytest.approx([1, 1, 0.6, 0.2])
    assert [schedule.rate_share(n) for n in (0, 50, 75, 99)] == pytest.approx([1, 1, 0.5, 0.02])
    assert schedule.checkpoint_iterations == [34, 67, 100]


def test_masking_has_the_rates_of_bert_and_never_predicts_padding():
    torch.manual_seed(0)
    text = torch.tensor([[500] * 50 + [PAD] * 10] * 2000)
    masked, predicted = with_masks(text, 1000, None)
    assert not predicted[:, 50:].any()
    assert (masked == text)[~predicted].all()
    assert predicted[:, :50].float().mean().item() == pytest.approx(0.15, abs=0.005)
    shares = [(masked[predicted] == symbol).float().mean().item() for symbol in (MASK, 500)]
    assert shares == pytest.approx([0.8, 0.1], abs=0.01)
    assert all(with_masks(text[:1, 49:], 1000, None)[1].tolist() == [[True] + [False] * 10] for _ in range(9))


def test_streams_hold_the_whole_text_and_say_its_language():
    rows = streams([Ragged.from_rows([[3, 4, 5], [6, 7]]), Ragged.from_rows([[8]])], length=5)
    assert (list(rows.source), list(rows.target)) == ([[0], [0], [1]], [[3, 4, 5, END], [6, 7], [8]])


@pytest.mark.parametrize("pre_norm", [True, False])
def test_pretraining_gives_every_weight_except_the_attention_to_the_source(tiny, pre_norm):
    network = tiny(network_pre_norm=pre_norm, network_learned_positions=True).network
    pretrained, model = MaskedLanguageModel(23, network), BilingualTransformer(23, network)
    torch.nn.init.normal_(pretrained.encoder[1].norms[1].weight)
    missing, unexpected = model.load_state_dict(for_translator(pretrained.state_dict()), strict=False)
    parts = {name.split(".", 2)[2].rpartition(".")[0] for name in missing}
    assert (parts, unexpected) == ({"query", "source_in", "source_out", "norms.1"}, [])
    assert torch.equal(model.decoder[1].norms[2].weight, pretrained.encoder[1].norms[1].weight)


@pytest.mark.parametrize("learned_positions", [True, False])
def test_both_languages_of_a_direction_reach_the_network(tiny, toy, learned_positions):
    model = BilingualTransformer(23, tiny(network_learned_positions=learned_positions).network).eval()
    text, losses = as_tensor(toy(4).source, "cpu"), set()
    for model.direction in ((0, 0), (0, 1), (1, 0), (1, 1)):
        losses.add(model(text, text, 0).item())
    assert len(losses) == 4


def test_a_restricted_search_avoids_barred_subwords_and_stops_early(tiny, toy):
    torch.manual_seed(0)
    model, text = BilingualTransformer(23, tiny().network), toy(30).source
    model.table.data[END] = 0
    free = translate([model], text, greedy, CPU)
    barred = torch.arange(23) == int(np.bincount(free.values).argmax())
    output = translate([model], text, restricted(greedy, 1.3, barred), CPU)
    assert not barred[output.values].any()
    assert (output.lengths - (1.3 * text.lengths).astype(int)).max() == 5


def test_a_copier_has_a_perfect_round_trip_and_is_not_chosen():
    """Symbols 3 and 4 are shared, like punctuation. Symbol 9 is too rare to be called foreign."""
    texts = [Ragged.from_rows([[3, 4, 5, 6, 5]] * 9 + [[9]]), Ragged.from_rows([[3, 4, 7, 8, 7]] * 9)]
    foreign = foreign_subwords(texts, 11)
    assert [np.flatnonzero(row).tolist() for row in foreign] == [[7, 8], [5, 6]]

    def translator(text, language):
        own = np.isin(text.values, [(5, 6), (7, 8)][language])
        return Ragged(np.where(own, text.values + (2, -2)[language], text.values), text.offsets)

    assert round_trips(texts, lambda text, _: text, foreign) == (100, 1)
    assert round_trips(texts, translator, foreign) == (100, 0)
    checkpoints = [
        Checkpoint(1, 0, 30, 0),
        Checkpoint(2, 0, 40, 0.1),
        Checkpoint(3, 0, 35, 0),
        Checkpoint(4, 0, 99, 0.9),
    ]
    assert best_checkpoint(checkpoints).iterations == 2
    assert best_checkpoint([Checkpoint(5, 0, 60, 0.7), checkpoints[3]]).iterations == 5
