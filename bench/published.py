"""Published networks as ONNX files, and inputs for them. Each file is made once, in a folder."""

import functools
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download

Inputs = dict[str, np.ndarray]
MINILM = "Xenova/all-MiniLM-L6-v2"
PROSE = (Path(__file__).parents[1] / "docs" / "numerics.md").read_text()


def exported(module: Any, inputs: Inputs, outputs: list[str], axes: Any, path: Path) -> None:
    import torch

    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(),
            tuple(map(torch.from_numpy, inputs.values())),
            str(path),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )


def pretrained(kind: str, name: str) -> Any:
    import transformers

    loaded = getattr(transformers, kind).from_pretrained(name, attn_implementation="eager")
    return loaded.float()


@functools.cache
def tokens_of(name: str) -> np.ndarray:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokenizer.no_truncation()
    return np.array(tokenizer.encode(PROSE).ids)


def passages(name: str, random: Any, batch: int, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Tokens and their mask. All rows but the first end in padding."""
    tokens = tokens_of(name)
    starts = random.integers(0, len(tokens) - length, batch)
    lengths = np.append(length, random.integers(2, length, batch - 1))
    mask = (np.arange(length) < lengths[:, None]).astype(np.int64)
    return tokens[starts[:, None] + np.arange(length)] * mask, mask


def sentences(number: int, batch: int | None = None) -> Inputs:
    """Input 0 has 128 tokens. The odd ones are padded batches."""
    random = np.random.default_rng(number)
    length = 128 if number == 0 else int(random.integers(8, 64))
    ids, mask = passages(MINILM, random, batch or 1 + number % 2, length)
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}


def pictures(number: int, batch: int | None = None) -> Inputs:
    """Noise with the spectrum of a photograph. The odd ones have flat borders."""
    random = np.random.default_rng(number)
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(224), np.fft.fftfreq(224))) + 1 / 224
    white = random.normal(size=(batch or 1, 3, 224, 224))
    image = np.fft.ifft2(np.fft.fft2(white + 2 * white[:, :1]) / frequency).real
    image = np.clip((image - image.mean()) / image.std(), -2, 2)
    if number % 2:
        border = int(random.integers(20, 90))
        image[..., :border, :] = image[..., -border:, :] = random.choice([-2.1, 0, 2.2])
    return {"pixel_values": image.astype(np.float32)}


def spectrograms(number: int, batch: int | None = None) -> Inputs:
    """Chirps in noise. All but input 0 are shorter than 30 seconds, and padded with silence."""
    from transformers import WhisperFeatureExtractor

    random = np.random.default_rng(number)
    time = np.arange(16_000 * (30 if number == 0 else random.integers(1, 25))) / 16_000
    pitch = random.uniform(100, 250) + 30 * np.sin(random.uniform(2, 9) * time)
    voice = sum(np.sin(2 * np.pi * k * np.cumsum(pitch) / 16_000) / k for k in range(1, 12))
    sound = 0.1 * voice * np.sin(7 * time) ** 2 + random.normal(0, 0.003, len(time))
    features = WhisperFeatureExtractor()([sound] * (batch or 1), sampling_rate=16_000)
    return {"input_features": np.asarray(features["input_features"], np.float32)}


def minilm(file: str) -> Callable[[Path], None]:
    return lambda path: onnx.save(onnx.load(hf_hub_download(MINILM, f"onnx/{file}")), path)


def minilm_in_halves(path: Path) -> None:
    """Made from the f32 file by ONNX Runtime's own converter."""
    from onnxruntime.transformers.float16 import convert_float_to_float16

    model = onnx.load(hf_hub_download(MINILM, "onnx/model.onnx"))
    onnx.save(convert_float_to_float16(model, keep_io_types=True), path)


def classifier(name: str) -> Callable[[Path], None]:
    def save(path: Path) -> None:
        model = pretrained("AutoModelForImageClassification", name)
        exported(model, pictures(0), ["logits"], {"pixel_values": {0: "batch"}}, path)

    return save


def whisper(path: Path) -> None:
    encoder = pretrained("WhisperModel", "openai/whisper-tiny").encoder
    exported(encoder, spectrograms(0), ["hidden"], {"input_features": {0: "batch"}}, path)


DECODER = "distilbert/distilgpt2"
CACHE = [f"{layer}.{kind}" for layer in range(6) for kind in ("key", "value")]


def decoder_inputs(ids: np.ndarray, mask: np.ndarray, past: list[np.ndarray]) -> Inputs:
    positions = np.maximum(np.cumsum(mask, 1) - 1, 0)[:, -ids.shape[1] :]
    inputs = {"input_ids": ids, "attention_mask": mask, "position_ids": positions}
    return inputs | {f"past.{name}": tensor for name, tensor in zip(CACHE, past, strict=True)}


def decoder(path: Path) -> None:
    import torch
    from transformers import DynamicCache

    class WithCache(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = pretrained("AutoModelForCausalLM", DECODER)

        def forward(self, ids: Any, mask: Any, positions: Any, *past: Any) -> tuple[Any, ...]:
            cache = DynamicCache()
            for layer in range(len(past) // 2):
                cache.update(past[2 * layer], past[2 * layer + 1], layer)
            result = self.model(
                ids, past_key_values=cache, attention_mask=mask, position_ids=positions
            )
            return result.logits, *(x for own in cache.layers for x in (own.keys, own.values))

    ones = np.ones((2, 8), np.int64)
    inputs = decoder_inputs(ones[:, :3], ones, [np.zeros((2, 12, 5, 64), np.float32)] * len(CACHE))
    axes = {name: {0: "batch", 2: "past"} for name in inputs}
    axes |= {name: {0: "batch", 1: "new"} for name in ("input_ids", "position_ids")}
    axes["attention_mask"] = {0: "batch", 1: "all"}
    exported(WithCache(), inputs, ["logits", *(f"present.{x}" for x in CACHE)], axes, path)


def continuations(path: Path, number: int, batch: int | None = None) -> Inputs:
    """A few tokens after a prompt, with the prompt's cache. The odd ones are padded on the left."""
    random = np.random.default_rng(number)
    new, batch = int(random.integers(1, 6)), batch or 1 + number % 2
    ids, mask = passages(DECODER, random, batch, int(random.integers(8, 60)))
    ids, mask = (np.concatenate([x[:, ::-1], x[:1, :new].repeat(batch, 0)], 1) for x in (ids, mask))
    empty = [np.zeros((batch, 12, 0, 64), np.float32)] * len(CACHE)
    _, *past = session_of(path).run(None, decoder_inputs(ids[:, :-new], mask[:, :-new], empty))
    return decoder_inputs(ids[:, -new:], mask, past)


@functools.lru_cache(1)
def session_of(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options)


@dataclass(frozen=True)
class Network:
    save: Callable[[Path], None]
    make_inputs: Callable[[Path, int, int | None], Inputs]
    is_f32: bool = True


def plain(make: Callable[[int, int | None], Inputs]) -> Callable[[Path, int, int | None], Inputs]:
    return lambda _, number, batch: make(number, batch)


NETWORKS = {
    "minilm": Network(minilm("model.onnx"), plain(sentences)),
    "minilm-fp16": Network(minilm_in_halves, plain(sentences), is_f32=False),
    "minilm-int8": Network(minilm("model_quantized.onnx"), plain(sentences), is_f32=False),
    "resnet50": Network(classifier("microsoft/resnet-50"), plain(pictures)),
    "vit": Network(classifier("google/vit-base-patch16-224"), plain(pictures)),
    "distilgpt2": Network(decoder, continuations),
    "whisper": Network(whisper, plain(spectrograms)),
}


def model_file(folder: Path, name: str) -> Path:
    path = folder / f"{name}.onnx"
    if not path.exists():
        NETWORKS[name].save(path.with_suffix(".partial"))
        path.with_suffix(".partial").rename(path)
    return path


def input_file(folder: Path, name: str, number: int, batch: int | None = None) -> Path:
    path = folder / f"{name}-{number}{f'x{batch}' if batch else ''}.npz"
    if not path.exists():
        inputs = NETWORKS[name].make_inputs(model_file(folder, name), number, batch)
        np.savez(path, allow_pickle=False, **inputs)
    return path
