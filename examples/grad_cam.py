"""Where in a picture does ResNet-50 see a class? Grad-CAM, with its gradient inside the engine.

uv run examples/grad_cam.py photo.jpg --classes tabby espresso --output grad_cam.png
"""

import argparse
import sys

import numpy as np
import resnet
import skimage.data
from PIL import Image, ImageDraw, ImageOps

import tenon

MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
LONGEST_SIDE = 640


def grad_cam_model(classifier):
    """For each row of `chosen`, which marks one class, a map of the evidence for it."""
    backward = tenon.grad(classifier, wrt=["features"], of="logits")

    def grad_cam(images, chosen):
        outputs = tenon.call(backward, {"images": images, "grad_logits": chosen})
        importance = outputs["grad_features"].mean([2, 3], keepdims=True)
        evidence = (importance * outputs["features"]).sum([1]).maximum(0)
        return {"logits": outputs["logits"], "evidence": evidence}

    images, chosen = ("float32", [1, 3, "height", "width"]), ("float32", [1, 1000])
    return tenon.trace(grad_cam, {"images": images, "chosen": chosen})


def overlay(picture, evidence, caption):
    """Dims the picture where there is little evidence."""
    levels = Image.fromarray(np.uint8(255 * evidence / max(evidence.max(), 1e-9)))
    mask = levels.resize(picture.size, Image.Resampling.BICUBIC)
    lit = Image.blend(picture, ImageOps.colorize(mask, "blue", "yellow", "red"), 0.4)
    panel = Image.composite(
        lit, picture.point(lambda level: level // 4), mask.point(lambda v: 3 * v)
    )
    ImageDraw.Draw(panel).text((8, 6), caption, "white", font_size=18)
    return np.asarray(panel)


def main(path, classes, output):
    if path:
        picture = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    else:
        picture = Image.fromarray(
            np.hstack([skimage.data.cat(), skimage.data.coffee()[20:320, 100:500]])
        )
        classes = classes or ["tabby", "espresso"]
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    images = ((np.float32(picture) / 255 - MEAN) / DEVIATION).transpose(2, 0, 1)[None]
    labels, one_hot = resnet.labels(), np.eye(1000, dtype=np.float32)[:, None]
    if unknown := [name for name in classes if name not in labels]:
        sys.exit(f"error: ImageNet has no class named {unknown[0]!r}")

    run = tenon.compile(grad_cam_model(tenon.load(resnet.resnet50())))
    logits = run(images=images, chosen=one_hot[0])["logits"][0]
    panels = [np.asarray(picture)]
    for index in [labels.index(name) for name in classes] or np.argsort(-logits)[:2]:
        evidence = run(images=images, chosen=one_hot[index])["evidence"][0]
        row, column = np.unravel_index(evidence.argmax(), evidence.shape)
        print(f"{labels[index]}: logit {logits[index]:.2f}, peak at x={32 * column}, y={32 * row}")
        panels.append(overlay(picture, evidence, labels[index]))
    Image.fromarray(np.vstack(panels)).save(output)
    print(f"wrote {output}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("picture", nargs="?", help="by default, a cat beside a cup of coffee")
    parser.add_argument("--classes", nargs="+", default=[], help="by default, the two likeliest")
    parser.add_argument("--output", default="grad_cam.png")
    args = parser.parse_args()
    try:
        main(args.picture, args.classes, args.output)
    except (tenon.TenonError, OSError) as error:
        sys.exit(f"error: {error}")
