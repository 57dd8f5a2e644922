"""How similar are two sentences, and which tokens make them so?

uv run examples/minilm_attribution.py "A cat sits on the mat." "A kitten lies on a rug."
"""

import argparse
import sys

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import tenon

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
EMBEDDED = "/embeddings/word_embeddings/Gather_output_0"
"""The ONNX file's own name for the tokens' word embeddings."""
INPUTS = ("input_ids", "attention_mask", "token_type_ids")
MOST_TOKENS = 512


def similarity_model(encoder):
    """The cosine of the mean hidden states of two sentences, which make a batch of 2."""

    def similarity(ids, mask, types):
        (hidden,) = tenon.call(encoder, dict(zip(INPUTS, (ids, mask, types), strict=True))).values()
        # Sums will do for the means, since a cosine ignores length.
        pooled = (hidden * mask.cast(hidden.dtype).unsqueeze(-1)).sum([1])
        unit = pooled / (pooled * pooled).sum([1], keepdims=True).sqrt()
        return {"similarity": (unit.slice(0, 0, 1) * unit.slice(0, 1, 1)).sum()}

    return tenon.trace(similarity, dict.fromkeys(INPUTS, ("int64", [2, "tokens"])))


def encode(sentences):
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.no_truncation()
    encoded = tokenizer.encode_batch(sentences)
    if len(encoded[0]) > MOST_TOKENS:
        sys.exit(f"error: a sentence has {len(encoded[0])} tokens; MiniLM takes {MOST_TOKENS}")
    columns = zip(*((e.ids, e.attention_mask, e.type_ids) for e in encoded), strict=True)
    return encoded, dict(zip(INPUTS, map(np.int64, columns), strict=True))


def main(sentences, model_path=None):
    encoder = tenon.load(model_path or hf_hub_download(REPOSITORY, "onnx/model.onnx"))
    encoded, feed = encode(sentences)
    module = tenon.grad(similarity_model(encoder), wrt=[EMBEDDED], of="similarity")

    plan = tenon.build(module, dims={"tokens": (2, 32, MOST_TOKENS)}, progress=True)
    print(
        f"TensorRT built {len(plan.engines)} engine of {plan.num_layers} layers,"
        f" with {len(plan.fallback_ops)} ops left on the host."
    )
    run = plan.load()
    on_gpu = run.backend == "tensorrt"
    print("The engine ran on the GPU." if on_gpu else "NumPy computed these values, with no GPU.")
    outputs = run(feed)

    print(f"\nsimilarity {outputs['similarity']:.4f}")
    table = tenon.weights(encoder)["embeddings.word_embeddings.weight"]
    for sentence, gradients in zip(encoded, outputs[f"grad_{EMBEDDED}"], strict=True):
        norms = np.linalg.norm(gradients, axis=1)
        effects = (gradients * table[sentence.ids]).sum(axis=1)
        print(f"\n{'token':<16}{'grad . input':>12}{'|grad|':>9}")
        for i in np.flatnonzero(sentence.attention_mask):
            bar = "#" * round(24 * norms[i] / max(norms.max(), 1e-3))
            print(f"{sentence.tokens[i]:<16}{effects[i]:>+12.4f}{norms[i]:>9.4f}  {bar}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("first", nargs="?", default="A cat sits on the mat.")
    parser.add_argument("second", nargs="?", default="A kitten lies on a rug.")
    parser.add_argument("--model", help=f"a local copy of onnx/model.onnx of {REPOSITORY}")
    args = parser.parse_args()
    try:
        main([args.first, args.second], args.model)
    except (tenon.TenonError, OSError) as error:
        sys.exit(f"error: {error}")
