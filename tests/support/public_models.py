"""Public models as ONNX files with dynamic axes. Each is exported once, into the user's cache."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from filelock import FileLock
from huggingface_hub import hf_hub_download
from platformdirs import user_cache_path

WORD_EMBEDDINGS = "/embeddings/word_embeddings/Gather_output_0"
MINILM_RANGES = {"batch_size": (1, 8, 32), "sequence_length": (1, 128, 512)}


def minilm_path():
    return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")


def piper_path():
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    return hf_hub_download("rhasspy/piper-voices", voice)


def tokens(batch, length, names=("input_ids", "attention_mask", "token_type_ids")):
    """Token ids, of which the last row ends in padding."""
    mask = np.ones((batch, length), np.int64)
    mask[-1, (length + 1) // 2 :] = 0
    ids = np.random.default_rng(0).integers(1000, 9000, (batch, length))
    feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    return {name: feed[name] for name in names}


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


@dataclass(frozen=True)
class PublicModel:
    name: str
    repository: str
    architecture: str
    feeds: Callable[[], list[dict]]
    """At two sizes. The first is the one that the exporter sees."""
    axes: dict
    outputs: tuple = ("logits",)
    call: Callable = lambda model, outputs, **inputs: [model(**inputs)[name] for name in outputs]
    options: dict = field(default_factory=dict)

    def torch_module(self):
        """Takes the inputs in order, and gives a tuple."""
        import torch
        import transformers

        spec, names = self, list(self.feeds()[0])

        class Positional(torch.nn.Module):
            def __init__(self):
                super().__init__()
                architecture = getattr(transformers, spec.architecture)
                self.model = architecture.from_pretrained(spec.repository, **spec.options)

            def forward(self, *inputs):
                named = dict(zip(names, inputs, strict=True))
                return tuple(spec.call(self.model, spec.outputs, **named))

        return Positional().eval()

    def path(self, dynamo=False):
        """Weights keep the names of `torch_module`'s parameters."""
        folder = user_cache_path("tenon-tests", ensure_exists=True)
        path = folder / f"{self.name}{'-dynamo' if dynamo else ''}.onnx"
        with FileLock(f"{path}.lock"):
            if not path.exists():
                self._export(partial := path.with_suffix(".partial"), dynamo)
                partial.rename(path)
        return path

    def _export(self, path, dynamo):
        import torch

        feed = self.feeds()[0]
        if dynamo:
            shapes = (tuple(self.axes.get(name) for name in feed),)
            options = {"dynamic_shapes": shapes, "external_data": False}
        else:
            options = {"dynamic_axes": self.axes, "opset_version": 17, "do_constant_folding": False}
        torch.onnx.export(
            self.torch_module(),
            tuple(map(torch.from_numpy, feed.values())),
            path,
            input_names=list(feed),
            output_names=list(self.outputs),
            dynamo=dynamo,
            verbose=False,
            **options,
        )


_TEXT = {0: "batch", 1: "sequence"}
_IMAGES = {"pixel_values": {0: "batch", 2: "height", 3: "width"}}
_IDS_AND_MASK = ("input_ids", "attention_mask")
_PAST = [f"past_{kind}_{layer}" for layer in range(6) for kind in ("key", "value")]


def _images(*shapes):
    return lambda: [{"pixel_values": noise(*shape)} for shape in shapes]


def _text(*names):
    return lambda: [tokens(2, 7, names), tokens(3, 12, names)]


def _decoding_step(batch, length, past):
    feed = tokens(batch, length, ["input_ids"])
    feed["attention_mask"] = np.ones((batch, past + length), np.int64)
    return feed | {name: noise(batch, 12, past, 64) for name in _PAST}


def _call_with_cache(model, outputs, input_ids, attention_mask, **past):
    from transformers import DynamicCache

    cache, tensors = DynamicCache(), list(past.values())
    for layer in range(len(tensors) // 2):
        cache.update(tensors[2 * layer], tensors[2 * layer + 1], layer)
    logits = model(input_ids, past_key_values=cache, attention_mask=attention_mask).logits
    return [logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))]


def _call_without_cache(model, outputs, **inputs):
    return [model(**inputs, use_cache=False).logits]


RESNET = PublicModel(
    "resnet-50",
    "microsoft/resnet-50",
    "ResNetForImageClassification",
    _images((2, 3, 64, 96), (1, 3, 129, 112)),
    _IMAGES,
)
VIT = PublicModel(
    "vit-base",
    "google/vit-base-patch16-224",
    "ViTForImageClassification",
    _images((2, 3, 224, 224), (1, 3, 224, 224)),
    {"pixel_values": {0: "batch"}},
)
BERT = PublicModel(
    "bert-base",
    "google-bert/bert-base-uncased",
    "BertModel",
    _text(*_IDS_AND_MASK, "token_type_ids"),
    dict.fromkeys((*_IDS_AND_MASK, "token_type_ids"), _TEXT),
    ("last_hidden_state", "pooler_output"),
)
GPT2 = PublicModel(
    "distilgpt2",
    "distilbert/distilgpt2",
    "GPT2LMHeadModel",
    lambda: [
        {"inputs_embeds": noise(b, n, 768) / 10, **tokens(b, n, ["attention_mask"])}
        for b, n in ((2, 7), (3, 12))
    ],
    dict.fromkeys(("inputs_embeds", "attention_mask"), _TEXT),
    call=_call_without_cache,
)
GPT2_WITH_CACHE = PublicModel(
    "distilgpt2-cache",
    "distilbert/distilgpt2",
    "GPT2LMHeadModel",
    lambda: [_decoding_step(2, 3, 5), _decoding_step(1, 6, 0), _decoding_step(1, 1, 6)],
    {
        "input_ids": _TEXT,
        "attention_mask": {0: "batch", 1: "total"},
        **{name: {0: "batch", 2: "past"} for name in _PAST},
    },
    ("logits", *(name.replace("past", "present") for name in _PAST)),
    _call_with_cache,
)
DETR = PublicModel(
    "detr",
    "facebook/detr-resnet-50",
    "DetrForObjectDetection",
    _images((2, 3, 96, 128), (1, 3, 161, 100)),
    _IMAGES,
    ("logits", "pred_boxes"),
)
T5 = PublicModel(
    "t5-small",
    "google-t5/t5-small",
    "T5ForConditionalGeneration",
    lambda: [
        {**tokens(b, n, _IDS_AND_MASK), "decoder_input_ids": tokens(b, m)["input_ids"]}
        for b, n, m in ((2, 7, 4), (3, 12, 1))
    ],
    {**dict.fromkeys(_IDS_AND_MASK, _TEXT), "decoder_input_ids": {0: "batch", 1: "target"}},
    call=_call_without_cache,
)
WAV2VEC2 = PublicModel(
    "wav2vec2",
    "facebook/wav2vec2-base-960h",
    "Wav2Vec2ForCTC",
    lambda: [{"input_values": noise(2, 4000)}, {"input_values": noise(1, 9001)}],
    {"input_values": {0: "batch", 1: "samples"}},
)
LLAMA = PublicModel(
    "smollm2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "LlamaForCausalLM",
    _text(*_IDS_AND_MASK),
    dict.fromkeys(_IDS_AND_MASK, _TEXT),
    call=_call_without_cache,
    options={"dtype": "float32"},
)
DINOV2 = PublicModel(
    "dinov2",
    "facebook/dinov2-small",
    "Dinov2Model",
    _images((2, 3, 56, 84), (1, 3, 98, 70)),
    _IMAGES,
    ("last_hidden_state",),
)
