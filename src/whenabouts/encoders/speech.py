"""Speech into timed words, by Whisper, in the language spoken."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from whenabouts.core.moments import Said
from whenabouts.encoders.checkpoint import Checkpoint
from whenabouts.encoders.voice import SAMPLE_RATE, Utterance
from whenabouts.encoders.whisper import FRAME_SAMPLES, HEARD_SAMPLES, Memory, Whisper
from whenabouts.encoders.word_times import first_frames, words_in

Chunk = Sequence[Utterance]
"""Utterances that Whisper hears together, without the silence between them."""

CHUNKS_AT_ONCE = 8  # writing a token reads all the decoder's weights, for one chunk or for several
_TOKENS_A_SECOND, _SPARE_TOKENS = 14, 16  # scripts that Whisper spells byte by byte need this many
# Whisper's own signs of invention: text that compresses too well, and unlikely text where it expected none.
_MOST_COMPRESSION, _SILENCE_CHANCE, _LEAST_LOG_CHANCE = 2.4, 0.6, -1.0
# A sneeze or a laugh can pass for speech, but is in no language. A little sound must be the more plainly speech.
_LITTLE_SECONDS, _LANGUAGE_CHANCE_OF_LITTLE, _LANGUAGE_CHANCE = 10, 0.6, 0.3
_SHORTEST_RETRY_SECONDS = 4


def chunks(utterances: Iterable[Utterance]) -> Iterator[Chunk]:
    chunk: list[Utterance] = []
    for utterance in utterances:
        if _size(chunk) + len(utterance.samples) > HEARD_SAMPLES:
            yield chunk
            chunk = []
        chunk.append(utterance)
    if chunk:
        yield chunk


def _size(chunk: Chunk) -> int:
    return sum(len(utterance.samples) for utterance in chunk)


@dataclass
class _Draft:
    chunk: Chunk
    silence_chance: float
    language_chance: float
    tokens: list[int] = field(default_factory=list)
    queries: list[Tensor] = field(default_factory=list)  # for each token and the end, of the alignment heads
    log_chance: float = 0.0
    frames: list[int] | None = None  # where each of those begins; None if it never came to an end

    @property
    def is_no_speech(self) -> bool:
        is_little = _size(self.chunk) < _LITTLE_SECONDS * SAMPLE_RATE
        if self.language_chance < (_LANGUAGE_CHANCE_OF_LITTLE if is_little else _LANGUAGE_CHANCE):
            return True
        is_unlikely = self.log_chance / len(self.queries) < _LEAST_LOG_CHANCE
        return is_unlikely and (is_little or self.silence_chance > _SILENCE_CHANCE)


class Transcriber:
    def __init__(self, name: str) -> None:
        self._checkpoint = checkpoint = Checkpoint(name, ("whisper",))
        options = checkpoint.document(checkpoint.file("generation_config.json"))
        with checkpoint.reading("weights"):
            self._network = network = Whisper(checkpoint)
            self._tokenizer = Tokenizer.from_file(str(checkpoint.tokenizer_file()))
            self._start, self._end = options["decoder_start_token_id"], options["eos_token_id"]
            self._silence = options["no_timestamps_token_id"] - 1
            self._languages = torch.tensor(sorted(options.get("lang_to_id", {}).values()), device=network.device)
            task = [options["task_to_id"]["transcribe"]] if len(self._languages) else []
            self._task = [*task, options["no_timestamps_token_id"]]
            self._barred = torch.zeros(network.vocabulary_size, device=network.device)
            self._barred[[*options.get("suppress_tokens", ()), *range(self._end + 1, len(self._barred))]] = -torch.inf
            config = checkpoint.config
            self._longest = config["max_target_positions"]
            later = range(config["decoder_layers"] // 2, config["decoder_layers"])  # as Whisper's own code does
            heads = [(block, head) for block in later for head in range(config["decoder_attention_heads"])]
            self._alignment_heads: list[tuple[int, int]] = options.get("alignment_heads") or heads

    @torch.inference_mode()
    def transcribe(self, batch: Sequence[Chunk]) -> list[Said]:
        """The words of up to `CHUNKS_AT_ONCE` chunks, in order."""
        with self._checkpoint.reading("weights"):
            drafts = self._drafts(batch)
        return [word for draft in drafts for word in self._words(draft)]

    def _words(self, draft: _Draft) -> Iterator[Said]:
        if draft.is_no_speech:
            return
        text = self._tokenizer.decode(draft.tokens).encode()
        if draft.frames is None or len(text) > _MOST_COMPRESSION * len(zlib.compress(text)):
            # It has fallen into repeating itself, which it seldom does again on other sound.
            if _size(draft.chunk) > _SHORTEST_RETRY_SECONDS * SAMPLE_RATE:
                yield from self.transcribe(_halves(draft.chunk))
            return
        for first, last, word in words_in(draft.tokens, self._tokenizer.decode):
            if any(map(str.isalnum, word)):
                # The pause after a word goes to its punctuation.
                while last > first + 1 and _is_punctuation(self._tokenizer.decode(draft.tokens[last - 1 : last])):
                    last -= 1
                yield _placed(
                    draft.chunk, draft.frames[first] * FRAME_SAMPLES, draft.frames[last] * FRAME_SAMPLES, word
                )

    def _drafts(self, batch: Sequence[Chunk]) -> list[_Draft]:
        """Greedy decoding. A chunk leaves the batch when its text ends."""
        sounds = [np.concatenate([utterance.samples for utterance in chunk]) for chunk in batch]
        memories = self._network.listen(sounds, self._longest)
        tokens = torch.full((len(batch),), self._start, device=self._network.device)
        logits, _ = self._network.step(tokens, memories, 0)
        prompt, language_chances = [torch.full_like(tokens, token) for token in self._task], torch.ones(len(batch))
        if len(self._languages):
            languages, language_chances = self._language(logits, sounds)
            prompt.insert(0, languages)
        drafts = list(map(_Draft, batch, logits.softmax(1)[:, self._silence].tolist(), language_chances.tolist()))
        for position, tokens in enumerate(prompt[:-1], start=1):
            self._network.step(tokens, memories, position)
        tokens, going = prompt[-1], drafts
        blocks, heads = map(list, zip(*self._alignment_heads, strict=True))
        for position in range(len(prompt), self._longest):
            logits, queries = self._network.step(tokens, memories, position)
            log_chances, tokens = logits.add_(self._barred).log_softmax(1).max(1)
            kept = []
            for at, own in enumerate(
                zip(going, tokens.tolist(), log_chances.tolist(), queries[:, blocks, heads], strict=True)
            ):
                draft, token, log_chance, asked = own
                draft.log_chance += log_chance
                draft.queries.append(asked)
                if token == self._end:
                    draft.frames = self._aligned(draft, memories, at)
                elif len(draft.tokens) < _SPARE_TOKENS + _TOKENS_A_SECOND * _size(draft.chunk) / SAMPLE_RATE:
                    draft.tokens.append(token)
                    kept.append(at)
            if not kept:
                break
            if len(kept) < len(going):
                rows = torch.tensor(kept, device=tokens.device)
                going, tokens, memories = [going[at] for at in kept], tokens[rows], [each.of(rows) for each in memories]
        return drafts

    def _language(self, logits: Tensor, sounds: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
        """Each chunk's own, and its chance. Where that is in doubt, the chunks around it have a say."""
        chances = logits[:, self._languages].softmax(1)
        lengths = chances.new_tensor([len(sound) for sound in sounds])
        around = lengths @ chances / lengths.sum()
        chosen = (chances + around / 2).argmax(1)
        return self._languages[chosen], chances.maximum(around).gather(1, chosen[:, None])[:, 0]

    def _aligned(self, draft: _Draft, memories: Sequence[Memory], at: int) -> list[int]:
        frames = -(-_size(draft.chunk) // FRAME_SAMPLES)
        keys = torch.stack([memories[block].heard[0, at, head, :frames] for block, head in self._alignment_heads])
        return first_frames(torch.stack(draft.queries, dim=1), keys)


def _is_punctuation(text: str) -> bool:
    return not any(character.isalnum() or character == "\ufffd" for character in text)


def _halves(chunk: Chunk) -> list[Chunk]:
    if len(chunk) == 1:
        start, samples = chunk[0]
        middle = len(samples) // 2
        chunk = [Utterance(start, samples[:middle]), Utterance(start + middle / SAMPLE_RATE, samples[middle:])]
    return [chunk[: len(chunk) // 2], chunk[len(chunk) // 2 :]]


def _placed(chunk: Chunk, first: int, last: int, word: str) -> Said:
    """A word at these samples of a chunk, on the file's clock and within the utterance that holds most of it."""
    edges = [0, *accumulate(len(utterance.samples) for utterance in chunk)]
    at = max(range(len(chunk)), key=lambda at: min(last, edges[at + 1]) - max(first, edges[at]))
    own = chunk[at]
    start, end = (min(own.end, own.start + max(0, sample - edges[at]) / SAMPLE_RATE) for sample in (first, last))
    return Said(round(start, 2), round(end, 2), word)
